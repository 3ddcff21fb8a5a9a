extension Diagnostic {
    /// The message as people read it: place and cause, the line with a caret, and hints.
    package func rendered(isColored: Bool = false) -> String {
        let place = excerpt ?? span?.excerpt
        let (label, color): (String, Color) = kind == .warning ? ("warning:", .yellow) : ("error:", .red)
        let prefix =
            place.map { Color.bold.paint(Display.escaped("\($0.name):\($0.line):\($0.column):"), if: isColored) + " " }
            ?? ""
        var lines = [prefix + color.paint(label, if: isColored) + " " + Display.escaped(message)]
        if let place,
            case let parts = [place.before, place.marked, place.after].map({
                Display.escaped($0.substituting("\t", with: " "))
            }), !parts.joined().trimmed.isEmpty
        {
            let caret = "^" + String(repeating: "~", count: max(0, Display.width(of: parts[1]) - 1))
            lines += [
                "  " + parts.joined(),
                String(repeating: " ", count: 2 + Display.width(of: parts[0])) + color.paint(caret, if: isColored),
            ]
        }
        if let document { lines.append("  in " + Display.escaped(document)) }
        lines += hints.map { "  " + Color.cyan.paint("hint:", if: isColored) + " " + Display.escaped($0) }
        return lines.joined(separator: "\n") + "\n"
    }
}
