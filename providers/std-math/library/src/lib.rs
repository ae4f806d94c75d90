//! The `math:` modules as a shared library. It is a crate apart so that a program which links them in may export too.

protos::export_providers!(protos_std_math::StdMath);
