-- Recursion, allocation, tables and strings.
local function build(depth)
    return depth == 0 and {} or { build(depth - 1), build(depth - 1) }
end

local function size(tree)
    return tree[1] and 1 + size(tree[1]) + size(tree[2]) or 1
end

local total, names = 0, {}
for _ = 1, 60 do
    total = total + size(build(14))
end
for i = 1, 200000 do
    names[i] = string.format("%x", i * 2654435761 % 1000003)
end
table.sort(names)
print(total, names[1])
