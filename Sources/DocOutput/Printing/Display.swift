import DocCore
import DocLibc

/// Text as a terminal shows it.
package enum Display {
    /// Control characters, and the marks that reorder or break a line.
    private static func isUnsafe(_ scalar: Unicode.Scalar) -> Bool {
        switch scalar.value {
        case 0..<0x20, 0x7F..<0xA0, 0x2028...0x202E, 0x2066...0x2069: true
        default: false
        }
    }

    /// With everything escaped that a terminal would act on, except the characters in `keeping`.
    package static func escaped(_ text: String, keeping: [Unicode.Scalar] = []) -> String {
        guard text.unicodeScalars.contains(where: isUnsafe) else { return text }
        var result = ""
        for scalar in text.unicodeScalars {
            if isUnsafe(scalar), !keeping.contains(scalar) {
                result += Escapes.escape(scalar.value)
            } else {
                result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// Lines of output for a terminal. JSON has escaped its own control characters, and may hold our colours.
    package static func escapedLines(_ lines: Bytes, isJSON: Bool = false) -> Bytes {
        guard lines.contains(where: { ($0 < .space && $0 != .lineFeed) || $0 >= 0x7F }) else { return lines }
        return Bytes(
            escaped(lines.string.substituting("\r\n", with: "\n"), keeping: isJSON ? ["\n", "\u{1B}"] : ["\n", "\t"]))
    }

    /// The columns that a text with no control characters takes.
    package static func width(of text: String) -> Int {
        text.utf8.allSatisfy { $0 < 0x80 } ? text.utf8.count : text.reduce(0) { $0 + width(of: $1) }
    }

    private static func width(of character: Character) -> Int {
        let scalars = character.unicodeScalars
        guard let first = scalars.first, !character.isASCII else { return 1 }
        // A flag, a keycap, a skin tone or a joined sequence is one picture.
        if first.properties.isEmojiPresentation
            || (first.properties.isEmoji && scalars.contains { $0 == "\u{FE0F}" || $0.properties.isEmojiModifier })
        {
            return 2
        }
        return scalars.reduce(0) { total, scalar in
            let known = Int(dsh_scalar_width(scalar.value))
            return total
                + (known >= 0
                    ? known : scalar.properties.isGraphemeExtend ? 0 : scalar.properties.isIdeographic ? 2 : 1)
        }
    }

    /// At most that wide, ending with an ellipsis where it was cut.
    package static func cut(_ text: String, to limit: Int) -> String {
        guard width(of: text) > limit else { return text }
        var used = 1
        let kept = text.prefix { character in
            used += width(of: character)
            return used <= limit
        }
        return kept + "…"
    }

    package static func padded(_ text: String, to target: Int, alignsRight: Bool = false) -> String {
        let spaces = String(repeating: " ", count: max(0, target - width(of: text)))
        return alignsRight ? spaces + text : text + spaces
    }

    /// The start of a value on one line, without the quotes of JSON.
    package static func line(of value: Value, limit: Int) -> String {
        var text = ""
        func append(_ value: Value) {
            guard
                let entries = value.members?.map({ (Optional($0.name), $0.value) })
                    ?? value.elements?.map({ (nil, $0) })
            else {
                let plain = value.plainText
                text += escaped(String(decoding: plain.prefix(limit * 4), as: UTF8.self))
                return
            }
            text += value.isList ? "[" : "{"
            for (index, (name, entry)) in entries.enumerated() where text.utf8.count < limit * 4 {
                text +=
                    (index > 0 ? ", " : "") + (name.map { escaped($0.string.clipped(to: limit)) + ": " } ?? "")
                append(entry)
            }
            text += value.isList ? "]" : "}"
        }
        append(value)
        return text
    }

    /// Such as `[3 items]`; nil for a scalar.
    package static func summary(of value: Value) -> String? {
        value.elements.map { "[\($0.count.counted("item"))]" } ?? value.members.map { "{\($0.count.counted("field"))}" }
    }

    /// Broken at spaces into lines of at most that width. A longer word is broken where it must be.
    package static func wrapped(_ text: String, to limit: Int) -> [String] {
        var (lines, used) = ([""], 0)
        for (index, word) in text.parts(separatedBy: " ").enumerated() {
            let wordWidth = width(of: word)
            if index > 0, used + 1 + wordWidth > limit, wordWidth <= limit {
                lines.append("")
                used = 0
            } else if index > 0 {
                lines[lines.count - 1] += " "
                used += 1
            }
            for character in word {
                used += width(of: character)
                if used > limit {
                    lines.append("")
                    used = width(of: character)
                }
                lines[lines.count - 1].append(character)
            }
        }
        return lines
    }
}
