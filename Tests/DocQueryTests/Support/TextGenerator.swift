/// Makes JSON in every layout and spelling that is read, the same for the same seed.
struct TextGenerator: RandomNumberGenerator {
    private var state: UInt64

    init(seed: Int) { state = UInt64(seed) }

    mutating func next() -> UInt64 {
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return (state ^ state >> 29) &* 0xBF58_476D_1CE4_E5B9
    }

    mutating func number(below limit: Int) -> Int { Int(next() >> 33) % limit }
    private mutating func pick(_ choices: String...) -> String { choices[number(below: choices.count)] }

    private mutating func blank() -> String {
        number(below: 12) == 0
            ? pick(" /* ], */ ", "// \"x\n", " // é\r\n\t", "/**/", "//\r", "\r")
            : pick("", "", "", " ", "\n  ", "\r\n\t", "\n\n")
    }

    private mutating func string() -> String {
        let parts = (0..<number(below: 5)).map { _ in
            pick(
                "a", "id", "é", "日本語のテキスト", "😀", #"\n"#, #"\""#, #"\\"#, #"\u0061"#, #"\ud83d\ude00"#, #"\ud800"#,
                #"\/"#, "},{", "//", "sixteen bytes...")
        }
        return "\"" + parts.joined() + "\""
    }

    private mutating func entries(count: Int, _ entry: (inout TextGenerator) -> String) -> String {
        let entries = (0..<count).map { _ in blank() + entry(&self) + (number(below: 5) == 0 ? blank() : "") }
        return entries.joined(separator: ",") + (count > 0 && number(below: 10) == 0 ? "," : "") + blank()
    }

    mutating func list(count: Int, depth: Int = 0) -> String {
        "[" + entries(count: count) { $0.value(depth: depth + 1) } + "]"
    }

    mutating func value(depth: Int = 0) -> String {
        switch number(below: depth < 4 ? 9 : 4) {
        case 0: return pick("true", "false", "null", "null", "NaN", "-Infinity")
        case 1: return pick("0", "-0", "1.0", "1E+400", "2e-3", "12345678901234567890123", "0.0000001", "99999999")
        case 2: return pick("", "", "-") + String(number(below: 2000)) + pick("", ".5", ".25", ".0625")
        case 3: return string()
        case 4, 5: return list(count: number(below: 4), depth: depth)
        default:
            let members = entries(count: number(below: 5)) { maker in
                let name =
                    maker.number(below: 4) == 0 ? maker.string() : maker.pick("\"id\"", "\"a\"", "\"é\"", "\"b\"")
                return name + maker.pick(":", ": ", " : ") + maker.value(depth: depth + 1)
            }
            return "{" + members + "}"
        }
    }

    mutating func lines(count: Int) -> String {
        (0..<count).map { _ in value(depth: 1) + pick("\n", "\n", "\r\n", "\n\n", " // c\n") }.joined()
    }

    mutating func cell() -> String {
        pick(
            "", "", "1", "-2.50", "007", "true", "NA", "text", " é ", "5\" disk", "\"a,b\"", "\"two\nlines\"",
            "\"\r\n1,2,3\r\n\"", "\"\"",
            " \"say \"\"hi\"\"\" ", "a\\b", "'=1", "=1", "\"" + String(repeating: "long, ", count: 15) + "\"")
    }

    /// CSV with a header.
    mutating func table(rows: Int) -> String {
        let (lineEnd, width) = (pick("\n", "\n", "\r\n", "\r"), 1 + number(below: 3))
        let lines = (0..<rows).map { _ in
            (0..<(number(below: 8) == 0 ? 1 : width)).map { _ in cell() }.joined(separator: ",")
        }
        return (["id", "a", "é"].prefix(width).joined(separator: ",") + lineEnd) + lines.joined(separator: lineEnd)
            + pick(lineEnd, "")
    }

    /// With one byte changed, added or removed, or cut off.
    mutating func damaged(_ text: String) -> [UInt8] {
        var bytes = Array(text.utf8)
        guard !bytes.isEmpty else { return bytes }
        let marks = Array("\"\\,:[]{}/*0e.- \n".utf8) + [0, 0x80, 0xC3, 0xED, 0xFF]
        let (place, mark) = (number(below: bytes.count), marks[number(below: marks.count)])
        switch number(below: 4) {
        case 0: bytes[place] = mark
        case 1: bytes.insert(mark, at: place)
        case 2: bytes.remove(at: place)
        default: bytes.removeSubrange(place...)
        }
        return bytes
    }
}
