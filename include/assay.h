/* libassay: regions for the assay command, and counters that a program reads itself.
 *
 * No function needs a set-up call, prints, exits or changes errno. See docs/library.md. */
#ifndef ASSAY_H
#define ASSAY_H

#include <stddef.h>
#include <stdint.h>

/* Through a PLT, the first region would hold the loader's search for assay_region_end. */
#if __has_attribute(noplt)
#define ASSAY_API __attribute__((visibility("default"), nothrow, noplt))
#else
#define ASSAY_API __attribute__((visibility("default"), nothrow))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Regions. Each call acts on the calling thread, and does nothing without assay. ---- */

/* Regions nest, and `assay report --by region` shows them. A name is copied, up to 255 bytes. */
ASSAY_API void assay_region_begin(const char *name);
ASSAY_API void assay_region_end(const char *name);

/* What the thread does between these two is not measured. They do not nest. */
ASSAY_API void assay_pause(void);
ASSAY_API void assay_resume(void);

/* `assay report --by mark` gives the name what the thread has done since its previous mark. */
ASSAY_API void assay_mark(const char *name);

/* ---- Counters, with no assay command. A function that can fail returns 0 or -errno. ---- */

/* Counts for the thread that opened it, and only that thread may read it. */
struct assay_counters;

struct assay_error {
    char cause[512];
    char remedy[512]; /* may be empty */
};

/* `events` is a list such as "cycles,instructions,PAPI_FP_OPS", spelled as for `assay count -e`.
 * Events cover user mode unless they say otherwise, and count from now on, all the time: a list
 * that the processor cannot hold at once is refused. `error` may be NULL. */
ASSAY_API int assay_counters_open(const char *events, struct assay_counters **ret,
                                  struct assay_error *error);
ASSAY_API void assay_counters_close(struct assay_counters *counters); /* accepts NULL */

/* How many events were named, and each as it was spelled; NULL past the last. */
ASSAY_API size_t assay_counters_size(const struct assay_counters *counters);
ASSAY_API const char *assay_counters_name(const struct assay_counters *counters, size_t index);

/* Writes each event's count so far, as 64 bits whatever the counter's width. Fails with -EPERM in
 * another thread or after a fork, and with -EBUSY if something else has taken the counters. */
ASSAY_API int assay_counters_read(struct assay_counters *counters, uint64_t *values);

/* How often a read was repeated because an interrupt or a migration fell within it. */
ASSAY_API uint64_t assay_counters_retries(const struct assay_counters *counters);

/* Whether reads need no system call. */
ASSAY_API int assay_counters_are_direct(const struct assay_counters *counters);

/* Binds the calling thread to `cpu`, or with -1 to the CPU that it is on. Nothing needs this, but
 * it spares retries and keeps the thread on one type of core. */
ASSAY_API int assay_pin_thread(int cpu);

#ifdef __cplusplus
}

namespace assay
{
/* A region that lasts as long as this object, and so must `name`. */
class region
{
  public:
    explicit region(const char *name) noexcept : name_(name)
    {
        assay_region_begin(name);
    }
    ~region()
    {
        assay_region_end(name_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    const char *name_;
};
} // namespace assay
#endif

/* ASSAY_REGION("solve"); begins a region that ends with the enclosing block. */
#define ASSAY_REGION(name) ASSAY_REGION_NUMBERED_(name, __COUNTER__)
#define ASSAY_REGION_NUMBERED_(name, number) ASSAY_REGION_GUARD_(name, number)

#ifdef __cplusplus
#define ASSAY_REGION_GUARD_(name, number) const ::assay::region assay_region_##number(name)
#else
#define ASSAY_REGION_GUARD_(name, number)                                                    \
    const char *const assay_region_##number __attribute__((cleanup(assay_leave_), unused)) = \
        assay_enter_(name)

static __inline__ __attribute__((always_inline, unused)) const char *assay_enter_(const char *name)
{
    assay_region_begin(name);
    return name;
}

static __inline__ __attribute__((always_inline, unused)) void assay_leave_(const char *const *name)
{
    assay_region_end(*name);
}
#endif

#endif
