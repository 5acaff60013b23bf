//! A real-time parallel blackboard runtime for robot control.
