/* Throws for each odd number, which is half of them. The fix returns an optional.
 * Measure: profile */
#include <cstdio>
#include <optional>

constexpr int items = 300000;

static __attribute__((noipa)) std::optional<int> half(int number)
{
    if (number % 2 == 0)
        return number / 2;
#ifdef FIXED
    return std::nullopt;
#else
    throw number; /* here */
#endif
}

int main()
{
    long total = 0;
    for (int i = 0; i < items; i++) {
        try {
            total += half(i).value_or(0);
        } catch (int) {
        }
    }
    std::printf("%ld\n", total);
}
