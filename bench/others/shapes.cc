// Virtual calls and the standard containers: evaluates random expression trees.
#include <cstdio>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

struct Node {
    virtual ~Node() = default;
    virtual double value(double x) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Constant : Node {
    double constant;
    explicit Constant(double given) : constant(given)
    {
    }
    double value(double) const override
    {
        return constant;
    }
};

struct Variable : Node {
    double value(double x) const override
    {
        return x;
    }
};

template <class Operation> struct Binary : Node {
    Tree left, right;
    Binary(Tree a, Tree b) : left(std::move(a)), right(std::move(b))
    {
    }
    double value(double x) const override
    {
        return Operation()(left->value(x), right->value(x));
    }
};

static Tree grow(std::mt19937 &random, int depth)
{
    switch (depth ? random() % 7 : random() % 2) {
    case 0:
        return std::make_unique<Constant>(random() % 100 / 100.0);
    case 1:
        return std::make_unique<Variable>();
    case 2:
    case 3:
        return std::make_unique<Binary<std::plus<>>>(grow(random, depth - 1),
                                                     grow(random, depth - 1));
    case 4:
        return std::make_unique<Binary<std::minus<>>>(grow(random, depth - 1),
                                                      grow(random, depth - 1));
    default:
        return std::make_unique<Binary<std::multiplies<>>>(grow(random, depth - 1),
                                                           grow(random, depth - 1));
    }
}

int main()
{
    std::mt19937 random(1);
    std::map<std::string, int> seen;
    for (int i = 0; i < 60000; i++) {
        Tree tree = grow(random, 8);
        double sum = 0;
        for (int step = 0; step < 40; step++)
            sum += tree->value(step / 40.0);
        seen[std::to_string(sum)]++;
    }
    std::printf("%zu\n", seen.size());
}
