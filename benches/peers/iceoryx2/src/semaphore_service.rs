//! A custom service variant: `local::Service`, but woken through semaphores instead of sockets.

use std::fmt::Debug;

use iceoryx2::prelude::{Service, ZeroCopySend, local};
use iceoryx2::service::internal::ServiceInternal;
use iceoryx2_bb_elementary_traits::testing::abandonable::Abandonable;

#[derive(Debug, Clone)]
pub struct SemaphoreService;

type Base = local::Service;

impl Service for SemaphoreService {
    type Event = iceoryx2_cal::event::SemaphoreShmCountingBitSet;

    type StaticStorage = <Base as Service>::StaticStorage;
    type ConfigSerializer = <Base as Service>::ConfigSerializer;
    type Bag = <Base as Service>::Bag;
    type ServiceNameHasher = <Base as Service>::ServiceNameHasher;
    type SharedMemory = <Base as Service>::SharedMemory;
    type ResizableSharedMemory = <Base as Service>::ResizableSharedMemory;
    type Connection = <Base as Service>::Connection;
    type Monitoring = <Base as Service>::Monitoring;
    type Reactor = <Base as Service>::Reactor;
    type BlackboardPayload = <Base as Service>::BlackboardPayload;
    type UniqueId = <Base as Service>::UniqueId;
    type PersistentDynamicStorage<T: Debug + Send + Sync + ZeroCopySend + 'static> =
        <Base as Service>::PersistentDynamicStorage<T>;
    type DynamicStorage<T: Debug + Send + Sync + ZeroCopySend + 'static> =
        <Base as Service>::DynamicStorage<T>;
    type BlackboardMgmt<T: Debug + Send + Sync + ZeroCopySend + 'static> =
        <Base as Service>::BlackboardMgmt<T>;
    type ArcThreadSafetyPolicy<T: Send + Debug + Abandonable> = <Base as Service>::ArcThreadSafetyPolicy<T>;
}

impl ServiceInternal<Self> for SemaphoreService {}
