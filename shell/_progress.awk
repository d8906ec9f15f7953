# Cuts fairseq's JSON log down to a line for each validation, and keeps warnings and errors.
function field(name) {
    if (!match($0, "\"valid_" name "\": \"[^\"]*")) return ""
    return "  " name " " substr($0, RSTART + length(name) + 11, RLENGTH - length(name) - 11)
}
/"valid_loss"/ { print field("num_updates") field("loss") field("rouge1") }
/^error: |\| WARNING \||nothing to do/ { print }
{ fflush() }
