//! A system that refuses executable memory gets the interpreter.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::io;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter, sock_fprog};

/// Has `mprotect` fail for `PROT_EXEC`, in this process and whatever it runs.
fn refuse_executable_memory() -> io::Result<()> {
    let step = |code: u32, k: u32, skipped_if_not: u8| sock_filter { code: code as u16, jt: 0, jf: skipped_if_not, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, args) as u32 + 16, 0),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: these are the arguments that the two options take, and the kernel copies the filter.
    let is_set = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const filter) == 0
    };
    if is_set { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[test]
fn hot_code_stays_in_the_interpreter() {
    let program = r#"
        Time: import("std:time")
        total: 0
        for(round, 0, 30) { for(n, 0, 20000) { total = total + n }; Time.nextFrame().value() }
        print(total)"#;
    let mut command = Command::new(env!("CARGO_BIN_EXE_protos"));
    // SAFETY: it only makes two system calls, and allocates nothing.
    let output = unsafe { command.args(["--jit-log", "-e", program]).pre_exec(refuse_executable_memory) }.output();
    let output = output.unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("there is no executable memory"), "{log}");
    assert_eq!(output.stdout, b"5999700000\n");
}
