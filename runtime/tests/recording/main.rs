//! Recording, replay and recovery, as a user of the library meets them.

mod damage;
mod plant;
mod replay;
