//! The standard functions that have no model, and the most that each can do.
//!
//! Taking one for a harmless function with no body could prove what is false, so whatever a
//! built-in header declares is standard, and so is whatever gcc or glibc name as theirs.

use invar_ir::UnknownEffect;

use super::{HEADERS, Lookup, header_of};

/// Prefixes of the functions that gcc and glibc keep for themselves.
const RESERVED: &str = "__builtin_ __atomic_ __sync_ __isoc99_ __isoc23_ __cxa_ _IO_";

/// Functions of glibc with no built-in header that go on to run the program's own code.
const CALLING_BACK: &str = "clone ftw getcontext lfind lsearch makecontext nftw on_exit qsort_r \
    scandir setcontext swapcontext tdelete tfind timer_create tsearch twalk";

/// Functions of glibc with no built-in header that allocate, release or write memory.
const TOUCHING_MEMORY: &str = "asprintf brk explicit_bzero fmemopen index memmem mempcpy memrchr \
    mmap mremap munmap open_memstream pread pvalloc rawmemchr recv recvfrom rindex sincos stpncpy \
    strcasestr strchrnul strerror_r strlcat strlcpy valloc vasprintf wcsdup";

pub fn look_up(name: &str) -> Lookup {
    use UnknownEffect::{Everything, Memory};
    let is_among = |list: &str| list.split(' ').any(|listed| listed == name);
    // What a header follows with `(` is a function, or a macro that stands for one.
    let is_function = HEADERS.find(name).is_some_and(|(_, rest)| rest.starts_with('('));
    let header = header_of(name).filter(|_| is_function);
    let (effect, topic) = match (header, name) {
        (Some("pthread.h" | "threads.h" | "semaphore.h"), _) => (Everything, "threads"),
        _ if name.starts_with("pthread_") => (Everything, "threads"),
        (Some("setjmp.h"), _) | (_, "__builtin_setjmp" | "__builtin_longjmp") => {
            (Everything, "jumps between functions")
        }
        (Some("signal.h"), _) | (_, "alarm" | "__sysv_signal") => (Everything, "signals"),
        (_, "fork" | "vfork") => (Everything, "processes"),
        // Every later operation on floats could round another way.
        (Some("fenv.h"), _) => (Everything, "the floating-point environment"),
        (Some("locale.h"), _) => (Everything, "locales"),
        _ if is_among(CALLING_BACK) || name.ends_with("quick_exit") => (Everything, ""),
        (Some("stdio.h" | "fcntl.h"), _) => (Memory, "files"),
        (Some("invar/monitor.h"), _) => return Lookup::NotStandard,
        (Some("assert.h" | "contracts.h" | "stdarg.h" | "stdint.h" | "stddef.h"), _) => {
            return Lookup::NotStandard;
        }
        (Some(_), _) => (Memory, ""),
        _ if is_among(TOUCHING_MEMORY) => (Memory, ""),
        _ if name.starts_with("__") && name.ends_with("_chk") => (Memory, ""),
        _ if RESERVED.split(' ').any(|prefix| name.starts_with(prefix)) => (Memory, ""),
        _ => return Lookup::NotStandard,
    };
    let reason = match topic {
        "" => format!("Invar has no model of `{name}`"),
        topic => format!("Invar cannot model {topic} (`{name}`)"),
    };
    Lookup::Unmodelled { effect, reason }
}
