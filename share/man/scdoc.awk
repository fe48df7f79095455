# What help.awk and markdown.awk share: writing scdoc.

function escaped(text) {
    gsub(/[\\*_+`]/, "\\\\&", text)
    return text
}

# scdoc gives some characters a meaning at the start of a line.
function line(indent, text) {
    sub(/^ +/, "", text)
    print indent (text ~ /^[-#[|:;\]]/ ? "\\" : "") text
}

function entry(term, text) {
    line("", term)
    if (text != "")
        line("\t", text)
    print ""
}

function heading(text) {
    print "# " toupper(text) "\n"
}

function literal(text,    count, lines, i) {
    gsub(/\\/, "&&", text)
    count = split(text, lines, "\n")
    print "```"
    for (i = 1; i < count; i++)
        print lines[i]
    print "```\n"
}
