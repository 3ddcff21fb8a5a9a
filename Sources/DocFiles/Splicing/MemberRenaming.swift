import DocBase
import DocCore
import DocSource

extension Renaming {
    /// The edits of a stored value's text. Lists stand for their elements, and duplicates are renamed too.
    package func splices(in document: Bytes) throws -> [Splice] {
        var splices: [Splice] = []
        var done: Set<Int> = []
        func visit(_ token: Bytes, _ steps: ArraySlice<PathPattern.Step>) throws {
            guard token[0].isOpener else { return }
            try Meter.charge(1 + token.count >> 6)
            let (isList, start) = (token[0] == .openBracket, document.offset(of: token))
            if !isList, steps.isEmpty {
                guard done.insert(start).inserted else { return }
                splices += try renameMembers(of: token).map { $0.shifted(by: start) }
                guard isDeep else { return }
            }
            var cursor = EntryCursor(token)
            while cursor.advance() {
                let step = steps.first
                if step == .values || (!isList && step?.name == cursor.name) {
                    try visit(cursor.token, steps.dropFirst())
                }
                if step != .values, isList || step?.isWildcard != false { try visit(cursor.token, steps) }
            }
        }
        try visit(document, holders[...])
        return splices
    }

    private func renameMembers(of object: Bytes) throws -> [Splice] {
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
