import DocCore

/// Finds a text, in any case, in the names and scalars of a value at any depth.
package struct DeepSearch {
    package let text: String
    private let folded: Bytes

    package init(_ text: String) {
        (self.text, folded) = (text, Bytes(text).folded.kept())
    }

    package func matches(_ candidate: Bytes) -> Bool { candidate.folded.firstOffset(of: folded) != nil }

    func isFound(in value: Value) -> Bool { firstMatch(in: value, after: nil) != nil }

    func isFound(in part: Part) throws -> Bool {
        if let text = part.heldText { return isFound(in: Value(token: text)) }
        return try !part.forEachEntry(.all) { key, entry in try key.name.map(matches) != true && !isFound(in: entry) }
    }

    /// The path of the first match in the order of the text. With `after`, of the first that comes later than that path.
    /// In a table, the value's own names are those of the columns, and are not to count in every row.
    package func firstMatch(in value: Value, after: ArraySlice<PathKey>?, countsNames: Bool = true) -> [PathKey]? {
        guard value.isList || value.isObject else { return after == nil && matches(value.plainText) ? [] : nil }
        // Stored text that has no escapes shows at a glance whether it can hold a match.
        if let raw = value.rawContainer, raw.isASCII, !raw.contains(.backslash), !matches(raw) { return nil }
        var start = after?.first
        for (key, entry) in value.entries {
            if start != nil, key != start { continue }
            let isStart = start.take() != nil
            if !isStart, countsNames, key.name.map(matches) == true { return [key] }
            if let rest = firstMatch(in: entry, after: isStart ? after?.dropFirst() : nil) { return [key] + rest }
        }
        return nil
    }
}
