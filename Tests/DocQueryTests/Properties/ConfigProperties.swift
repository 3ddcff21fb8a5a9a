@testable import DocCore
@testable import DocFiles
@testable import DocSource

/// Of YAML, TOML, front matter and XML property lists.
enum ConfigProperties {
    static let endings = ["toml", "yaml", "md", "plist"]

    /// Any text is read or gets an error, and any edit of it is refused or reads back. `choice` picks the edit.
    /// True if the edit was made.
    @discardableResult
    static func editsReadBack(_ text: [UInt8], as ending: String, choice: Int, setting new: [UInt8]) throws -> Bool {
        guard (text + new).count(where: \.isOpener) < 100, !text.prefix(4).contains(0),
            let old = try? LooseText(Bytes(text), named: "t." + ending, monitor: Monitor()),
            old.value.isObject || old.value.isList
        else { return false }
        let value = (try? Value(parsing: Bytes(new), name: "")) ?? Value(String(decoding: new, as: UTF8.self))
        let wanted = edited(old.value, choice: choice, setting: value)
        guard let result = try? old.text(holding: wanted) else { return false }
        let again = try LooseText(result, named: "t." + ending, monitor: Monitor())
        // One document that is left of several is read as itself.
        let isRight = try again.holds(wanted) || wanted.asList.count == 1 && again.holds(wanted.asList[0])
        try demand(isRight, "the edit reads back otherwise", text, Array(wanted.json), Array(result))
        return true
    }

    private static func edited(_ old: Value, choice: Int, setting value: Value) -> Value {
        var entries = old.members?.map { ($0.name, $0.value) } ?? old.elements?.map { (Bytes.empty, $0) } ?? []
        guard !entries.isEmpty, case let position = choice / 6 % entries.count else { return value }
        switch choice % 6 {
        case 0: entries.insert((Bytes("new one"), value), at: position)
        case 1: entries.remove(at: position)
        case 2: entries.reverse()
        case 3: entries[position].0 = Bytes("other")
        default: entries[position].1 = edited(entries[position].1, choice: choice / 5, setting: value)
        }
        return old.isList ? .list(entries.map(\.1)) : .object(Members(entries))
    }
}
