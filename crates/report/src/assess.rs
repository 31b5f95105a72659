//! Device benchmarks and verdicts on algorithms.
