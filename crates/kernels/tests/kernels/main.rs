//! The kernels through their public interface, on every path of this processor.

mod acvp;
