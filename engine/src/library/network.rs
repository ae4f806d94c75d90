//! `std:network/ip_addresses` and `std:network/ip_endpoints`: the names of two shared factories.

use super::Library;
use crate::vm::Standard;

pub static ADDRESSES_LIBRARY: Library =
    Library { fill: |vm, module| super::publish(vm, module, Standard::IpAddress), ..Library::EMPTY };
pub static ENDPOINTS_LIBRARY: Library =
    Library { fill: |vm, module| super::publish(vm, module, Standard::IpEndpoint), ..Library::EMPTY };
