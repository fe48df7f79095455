#include "store/stack_tree.h"

#include "base/containers.h"

enum {
    CHUNK_SIZE = 1024
};

struct entry {
    struct stack_node node;
    uint32_t number;
    uint32_t recent_callee; /* most frames call what they called last time */
};

static guint hash_node(const void *pointer)
{
    const struct stack_node *node = pointer;
    uint64_t mixed = node->address + ((uint64_t)node->module << 48) +
                     node->caller * UINT64_C(0xc2b2ae3d27d4eb4f);
    return hash_of_word(mixed ^ mixed >> 32);
}

static gboolean equal_nodes(const void *first, const void *second)
{
    const struct stack_node *a = first, *b = second;
    return a->address == b->address && a->caller == b->caller && a->module == b->module;
}

static struct entry *entry_of(const struct stack_tree *tree, uint32_t number)
{
    return (struct entry *)tree->chunks->pdata[number / CHUNK_SIZE] + number % CHUNK_SIZE;
}

void stack_tree_clear(struct stack_tree *tree)
{
    g_clear_pointer(&tree->nodes, g_hash_table_destroy);
    g_clear_pointer(&tree->chunks, g_ptr_array_unref);
    tree->count = 0;
}

uint32_t stack_tree_add(struct stack_tree *tree, uint32_t caller, struct stack_frame frame)
{
    if (!tree->nodes) {
        tree->nodes = g_hash_table_new(hash_node, equal_nodes);
        tree->chunks = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(tree->chunks, g_new0(struct entry, CHUNK_SIZE));
    }
    struct stack_node node = { caller, frame.module, frame.address };
    uint32_t *recent = &entry_of(tree, caller)->recent_callee;
    if (*recent && equal_nodes(entry_of(tree, *recent), &node))
        return *recent;
    struct entry *entry = *recent ? g_hash_table_lookup(tree->nodes, &node) : NULL;
    if (entry)
        return *recent = entry->number;
    /* An only callee is found through its caller, and enters the table with its first sibling. */
    if (*recent)
        g_hash_table_add(tree->nodes, entry_of(tree, *recent));
    if (++tree->count % CHUNK_SIZE == 0)
        g_ptr_array_add(tree->chunks, g_new(struct entry, CHUNK_SIZE));
    entry = entry_of(tree, tree->count);
    *entry = (struct entry){ node, tree->count };
    if (*recent)
        g_hash_table_add(tree->nodes, entry);
    return *recent = tree->count;
}

const struct stack_node *stack_tree_node(const struct stack_tree *tree, uint32_t number)
{
    return &entry_of(tree, number)->node;
}
