//! Latency measurements of the Taktboard control loop.
