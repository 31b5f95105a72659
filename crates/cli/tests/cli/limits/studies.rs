//! Scenarios, traces, sweeps, devices and requirements.
