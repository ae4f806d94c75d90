//! Keeping the process near `--max-memory`.

/// glibc keeps freed blocks of up to 32 MiB for reuse, which can come to more than a small limit does.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 4 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)] {
        // SAFETY: it takes no pointer, and changes a setting under the allocator's lock.
        unsafe { libc::mallopt(setting, bytes) };
    }
}
