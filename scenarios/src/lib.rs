//! CommonRoad scenarios and a simulator for the Taktboard driver.
