/* Makes a new vector for each item. The fix clears one and uses it again.
 * Measure: calls */
#include <cstdio>
#include <vector>

constexpr int items = 500000;

static __attribute__((noipa)) int count_digits(int number)
{
#ifdef FIXED
    static std::vector<int> digits;
    digits.clear();
#else
    std::vector<int> digits;
#endif
    for (; number; number /= 10)
        digits.push_back(number % 10); /* here */
    return static_cast<int>(digits.size());
}

int main()
{
    long total = 0;
    for (int i = 0; i < items; i++)
        total += count_digits(i);
    std::printf("%ld\n", total);
}
