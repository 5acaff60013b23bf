//! One thread's ends of two links. A link is a publish-subscribe service for the value and an
//! event service for the wake-up, both as small as iceoryx2 allows.

use anyhow::Result;
use iceoryx2::port::{listener::Listener, notifier::Notifier, publisher::Publisher, subscriber::Subscriber};
use iceoryx2::prelude::*;
use iceoryx2::service::port_factory::{event, publish_subscribe};

pub struct Ports<S: Service> {
    subscriber: Subscriber<S, u64, ()>,
    listener: Listener<S>,
    publisher: Publisher<S, u64, ()>,
    notifier: Notifier<S>,
    _node: Node<S>,
}

impl<S: Service> Ports<S> {
    pub fn open(input_link: usize, output_link: usize) -> Result<Self> {
        let node = NodeBuilder::new().signal_handling_mode(SignalHandlingMode::Disabled).create::<S>()?;
        let (input, input_event) = open_link(&node, input_link)?;
        let (output, output_event) = open_link(&node, output_link)?;
        Ok(Self {
            subscriber: input.subscriber_builder().create()?,
            listener: input_event.listener_builder().create()?,
            publisher: output.publisher_builder().max_loaned_samples(1).create()?,
            notifier: output_event.notifier_builder().create()?,
            _node: node,
        })
    }

    pub fn send(&self, value: u64) -> Result<()> {
        self.publisher.send_copy(value)?;
        self.notifier.notify()?;
        Ok(())
    }

    /// Waits first: every value comes with a notification, and polling ahead of it finds nothing.
    pub fn receive(&self) -> Result<u64> {
        loop {
            self.listener.blocking_wait(|_| {})?;
            if let Some(sample) = self.subscriber.receive()? {
                return Ok(*sample);
            }
        }
    }
}

type Link<S> = (publish_subscribe::PortFactory<S, u64, ()>, event::PortFactory<S>);

fn open_link<S: Service>(node: &Node<S>, link: usize) -> Result<Link<S>> {
    let name = ServiceName::new(&format!("peer-chain/{}/{link}", std::process::id()))?;
    let values = node
        .service_builder(&name)
        .publish_subscribe::<u64>()
        .max_publishers(1)
        .max_subscribers(1)
        .history_size(0)
        .subscriber_max_buffer_size(1)
        .subscriber_max_borrowed_samples(1)
        .open_or_create()?;
    // A listener scans one counter for each possible event id.
    let events = node
        .service_builder(&name)
        .event()
        .max_notifiers(1)
        .max_listeners(1)
        .event_id_max_value(0)
        .open_or_create()?;
    Ok((values, events))
}
