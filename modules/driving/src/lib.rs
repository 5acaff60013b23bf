//! The Taktboard agent as a driver.
