# From a page of docs/ to scdoc, without its title. A table becomes a list, which suits any width.

function styled(source,    count, parts, i, part, result, target) {
    gsub(/\\\|/, "|", source)
    while (match(source, /\[[^]]*\]\([^)]*\)/)) {
        part = substr(source, RSTART + 1, RLENGTH - 2)
        result = substr(source, 1, RSTART - 1)
        source = substr(source, RSTART + RLENGTH)
        i = index(part, "](")
        target = substr(part, i + 2)
        sub(/#.*/, "", target)
        source = result substr(part, 1, i - 1) (target ~ /\.md$/ ? " (" target ")" : "") source
    }
    result = ""
    count = split(source, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2)
            gsub(/\*\*/, "", parts[i])
        result = result (i % 2 ? escaped(parts[i]) : "*" escaped(parts[i]) "*")
    }
    return result
}

function flush() {
    if (text ~ /^- /)
        print "- " styled(substr(text, 3)) "\n"
    else if (text != "")
        entry(styled(text))
    text = ""
    columns = 0
}

function cells_of(row, cells,    count, i) {
    gsub(/^\| ?| ?\|$/, "", row)
    gsub(/ \| \|/, " |  |", row)
    count = split(" " row " ", cells, / \| /)
    for (i in cells)
        gsub(/^ +| +$/, "", cells[i])
    return count
}

# A blank first cell repeats the one above. With three columns the first two are the term, and with
# more, each value follows its column's name.
function table_row(row,    cells, i, term, rest) {
    cells_of(row, cells)
    term = above = cells[1] == "" ? above : cells[1]
    if (columns == 3 && cells[2] != "")
        term = term ": " cells[2]
    for (i = 2; columns > 3 && i <= columns; i++) {
        if (cells[i] != "")
            rest = rest (rest == "" ? "" : "; ") names[i] ": " cells[i]
    }
    entry(styled(term), styled(columns > 3 ? rest : cells[columns]))
}

/^```/ { if (is_code) literal(code); else flush(); is_code = !is_code; code = ""; next }
is_code { code = code $0 "\n"; next }
/^# / { next }
/^##+ / { flush(); gsub(/^#+ |`/, ""); heading($0); next }
/^$/ { flush(); next }
/^\| *:?---/ { next }
/^\|/ { if (columns) table_row($0); else columns = cells_of($0, names); next }
/^- / { flush() }
{ sub(/^ +/, ""); text = text (text == "" ? "" : " ") $0 }
END { flush() }
