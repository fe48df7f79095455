# From what --help and `assay info` print to scdoc.

function flush() {
    if (kind == "usage") {
        heading("Synopsis")
        literal(text)
        heading("Description")
    } else if (kind == "example") {
        literal(text)
    } else if (kind == "entry") {
        entry("*" escaped(term) "*", escaped(text))
    } else if (kind == "prose") {
        if (text !~ /^assay /)
            text = toupper(substr(text, 1, 1)) substr(text, 2)
        entry(escaped(text (text ~ /[.?]$/ ? "" : ".")))
    }
    kind = text = ""
}

function trimmed(words) {
    sub(/^ +/, "", words)
    return words
}

/^$/ { flush(); next }
/^usage: / || kind == "usage" { kind = "usage"; text = text substr($0, 8) "\n"; next }
/^   / && kind == "entry" { text = text " " trimmed($0); next }

# A lone line above indented ones is their heading.
/^ / && kind == "prose" {
    heading(text)
    kind = text ~ /^Example/ ? "example" : ""
    text = ""
}
kind == "example" { text = text trimmed($0) "\n"; next }
/^ / {
    flush()
    kind = "entry"
    term = trimmed($0)
    if (match(term, /  /)) {
        text = substr(term, RSTART)
        term = substr(term, 1, RSTART - 1)
    }
    next
}
{ text = (kind == "prose" ? text " " : "") $0; kind = "prose" }
END { flush() }
