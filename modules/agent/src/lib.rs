//! Goals, plans and an agenda on a Taktboard blackboard.
