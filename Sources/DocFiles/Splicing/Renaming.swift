import DocCore

/// Gives members new names in a stored value's text. Each keeps its place, and duplicates are renamed too.
package enum Renaming {
    /// Renames members of the objects that `path` leads to, through lists as well. `newName` gives nil for
    /// a member that keeps its name. Returns nil if none changes.
    package static func rename(in document: Bytes, under path: [Bytes], newName: (Bytes) -> Bytes?) throws -> Bytes? {
        var splices: [Splice] = []
        func visit(_ token: Bytes, _ path: ArraySlice<Bytes>) throws {
            guard token[0].isOpener else { return }
            if token[0] == .openBrace, path.isEmpty {
                splices += try renameMembers(of: token, newName: newName).map {
                    $0.shifted(by: document.offset(of: token))
                }
                return
            }
            var cursor = EntryCursor(token)
            while cursor.advance() {
                if token[0] == .openBracket {
                    try visit(cursor.token, path)
                } else if cursor.name == path.first {
                    try visit(cursor.token, path.dropFirst())
                }
            }
        }
        try visit(document, path[...])
        return splices.isEmpty ? nil : document.applying(splices)
    }

    private static func renameMembers(of object: Bytes, newName: (Bytes) -> Bytes?) throws -> [Splice] {
        var splices: [Splice] = []
        var formerNames: [Bytes: Bytes] = [:]
        var cursor = EntryCursor(object)
        while cursor.advance() {
            let old = cursor.name
            let new = newName(old) ?? old
            if let other = formerNames.updateValue(old, forKey: new), other != old {
                let renamed = Value.string(new == old ? other : old)
                throw Diagnostic("cannot rename \(renamed.brief) to \(Value.string(new).brief): that name is taken")
            }
            if new != old { splices.append(Splice(cursor.nameRange, Value.string(new).json)) }
        }
        return splices
    }
}
