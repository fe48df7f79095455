#include "procfs/remainder.h"

#include "base/kernel_file.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

/* No call moves more than this at once. */
#define LONGEST_TRANSFER UINT64_C(0x7ffff000)

static bool describe(const struct proc_thread *thread, uint64_t descriptor, struct stat *ret)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", thread->tid, (int)descriptor);
    return stat(path, ret) == 0;
}

/* Whether a write takes all that it is given, unless a signal comes. Files heed no signal. */
static bool takes_all(const struct proc_thread *thread, uint64_t descriptor)
{
    struct stat status;
    if (!describe(thread, descriptor, &status) ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode)))
        return false;
    g_autofree char *text =
        kernel_file_read(NULL, "/proc/%d/fdinfo/%d", thread->tid, (int)descriptor);
    const char *flags = text ? strstr(text, "flags:") : NULL;
    return flags && !(strtol(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* /dev/zero, /dev/full, /dev/random and /dev/urandom. */
static bool is_endless(const struct proc_thread *thread, uint64_t descriptor)
{
    struct stat status;
    return describe(thread, descriptor, &status) && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == MEM_MAJOR && minor(status.st_rdev) >= 5 &&
           minor(status.st_rdev) <= 9;
}

static bool is_file(const struct proc_thread *thread, uint64_t descriptor)
{
    struct stat status;
    return describe(thread, descriptor, &status) && S_ISREG(status.st_mode);
}

static bool is_pipe(const struct proc_thread *thread, uint64_t descriptor)
{
    struct stat status;
    return describe(thread, descriptor, &status) && S_ISFIFO(status.st_mode);
}

/* MSG_WAITALL means nothing to a datagram socket, where a second call would take the next one. */
static bool receives_all(const struct proc_thread *thread, uint64_t descriptor, uint64_t flags)
{
    if ((flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) != MSG_WAITALL ||
        !takes_all(thread, descriptor))
        return false;
    char protocol[32] = "";
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", thread->tid, (int)descriptor);
    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    return g_str_has_prefix(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM");
}

static bool shorten(uint64_t *count, uint64_t done)
{
    uint64_t wanted = MIN(*count, LONGEST_TRANSFER);
    *count = wanted - done;
    return done < wanted;
}

static bool advance(uint64_t *buffer_and_count, uint64_t done)
{
    buffer_and_count[0] += done;
    return shorten(&buffer_and_count[1], done);
}

static bool advance_vector(pid_t tid, uint64_t vector, uint64_t count, uint64_t done,
                           struct remainder *ret)
{
    if (count > UIO_MAXIOV || done >= LONGEST_TRANSFER ||
        proc_read_memory(tid, vector, ret->parts, count * sizeof(struct iovec)) !=
            count * sizeof(struct iovec))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct iovec part = ret->parts[i];
        uint64_t skipped = MIN(done, part.iov_len);
        done -= skipped;
        if (skipped < part.iov_len)
            ret->parts[ret->part_count++] =
                (struct iovec){ (void *)((uintptr_t)part.iov_base + skipped),
                                part.iov_len - skipped };
    }
    return ret->part_count > 0;
}

/* What is passed beside the data went with its first part. */
static bool advance_message(pid_t tid, uint64_t address, uint64_t done, struct remainder *ret)
{
    struct msghdr message;
    ret->has_message = true;
    ret->message = (struct msghdr){ 0 };
    return proc_read_memory(tid, address, &message, sizeof(message)) == sizeof(message) &&
           advance_vector(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done, ret);
}

static bool advance_messages(uint64_t *vector_and_count, uint64_t done)
{
    vector_and_count[0] += done * sizeof(struct mmsghdr);
    vector_and_count[1] = MIN((uint32_t)vector_and_count[1], UIO_MAXIOV);
    return shorten(&vector_and_count[1], done);
}

/* A stream can take a part of a message, which then counts as sent. */
static bool advance_last_message(pid_t tid, uint64_t address, struct remainder *ret)
{
    uint64_t length_address = address + offsetof(struct mmsghdr, msg_len);
    uint32_t sent;
    if (proc_read_memory(tid, length_address, &sent, sizeof(sent)) != sizeof(sent) ||
        !advance_message(tid, address, sent, ret))
        return false;
    ret->length_address = length_address;
    return true;
}

/* recvmmsg leaves there what remains of its timeout. */
static bool has_time_left(pid_t tid, uint64_t address)
{
    struct timespec left = { 0 };
    proc_read_memory(tid, address, &left, sizeof(left));
    return !address || left.tv_sec || left.tv_nsec;
}

bool remainder_find(const struct proc_thread *thread, long number, const uint64_t arguments[6],
                    uint64_t done, struct remainder *ret)
{
    uint64_t *a = memcpy(ret->arguments, arguments, sizeof(ret->arguments));
    ret->part_count = ret->length_address = 0;
    ret->has_message = false;
    switch (number) {
    case SYS_getrandom:
        return advance(a, done);
    case SYS_read:
    case SYS_pread64:
        return advance(a + 1, done) && is_endless(thread, a[0]);
    case SYS_write:
        return advance(a + 1, done) && takes_all(thread, a[0]);
    case SYS_sendto:
        return advance(a + 1, done) && !(a[3] & (MSG_DONTWAIT | MSG_FASTOPEN)) &&
               takes_all(thread, a[0]);
    case SYS_recvfrom:
        return advance(a + 1, done) && receives_all(thread, a[0], a[3]);
    case SYS_readv:
        return is_endless(thread, a[0]) && advance_vector(thread->tid, a[1], a[2], done, ret);
    case SYS_writev:
        return advance_vector(thread->tid, a[1], a[2], done, ret) && takes_all(thread, a[0]);
    case SYS_sendmsg:
        return advance_message(thread->tid, a[1], done, ret) && !(a[2] & MSG_DONTWAIT) &&
               takes_all(thread, a[0]);
    case SYS_recvmsg:
        return receives_all(thread, a[0], a[2]) && advance_message(thread->tid, a[1], done, ret);
    case SYS_sendmmsg: {
        bool has_more = advance_messages(a + 1, done);
        return (advance_last_message(thread->tid, a[1] - sizeof(struct mmsghdr), ret) ||
                has_more) &&
               !(a[3] & MSG_DONTWAIT) && takes_all(thread, a[0]);
    }
    case SYS_recvmmsg:
        return advance_messages(a + 1, done) && !(a[3] & (MSG_DONTWAIT | MSG_WAITFORONE)) &&
               takes_all(thread, a[0]) && has_time_left(thread->tid, a[4]);
    case SYS_splice: /* out of a pipe it goes on until that is empty, and then does not wait */
        a[5] |= SPLICE_F_NONBLOCK;
        return shorten(&a[4], done) && is_pipe(thread, a[0]) && !is_pipe(thread, a[2]) &&
               (is_file(thread, a[2]) || takes_all(thread, a[2]));
#ifdef SYS_getdents
    case SYS_getdents:
#endif
    case SYS_getdents64: /* fails, and so adds nothing, if no further entry fits */
        a[2] = (uint32_t)a[2];
        return advance(a + 1, done);
    case SYS_sendfile:
        return shorten(&a[3], done) && is_file(thread, a[1]) && !is_pipe(thread, a[0]) &&
               (is_file(thread, a[0]) || takes_all(thread, a[0]));
    case SYS_copy_file_range:
        return shorten(&a[4], done);
    case SYS_io_getevents:
        a[3] += done * sizeof(struct io_event);
        return shorten(&a[1], done) && shorten(&a[2], done);
    case SYS_io_uring_enter: /* it has submitted all, and may not have waited */
        a[1] = 0;
        return done == (uint32_t)arguments[1] && a[3] & IORING_ENTER_GETEVENTS && (uint32_t)a[2];
    default:
        return false;
    }
}
