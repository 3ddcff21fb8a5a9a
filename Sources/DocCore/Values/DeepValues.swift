import DocBase

/// Going through a value at every depth.
extension Value {
    /// Whether any string in it, but for members' names, passes the test.
    package func containsText(where test: (Bytes) -> Bool) -> Bool {
        guard mayBeVisited else { return false }
        if let text = typed?.written ?? text { return test(text) }
        guard let container = rawContainer else {
            return (elements ?? members?.map(\.value) ?? []).contains { $0.containsText(where: test) }
        }
        var cursor = EntryCursor(container)
        while cursor.advance() {
            if cursor.value.containsText(where: test) { return true }
        }
        return false
    }

    /// Visits every member, in the order of the text.
    package func forEachDescendant(_ visit: (_ name: Bytes, Value) -> Void) throws {
        try Meter.charge()
        try forEachElement { try $0.forEachDescendant(visit) }
        for (name, value) in members ?? Members() {
            visit(name, value)
            try value.forEachDescendant(visit)
        }
    }

    /// The other's members over these, and where both are objects, theirs in turn.
    package func merged(with other: Value) -> Value {
        guard mayBeVisited, wrapper == nil, other.wrapper == nil, var own = members, let others = other.members else {
            return other
        }
        for (name, value) in others { own[name] = own[name]?.merged(with: value) ?? value }
        return .object(own)
    }

    /// Visits the innermost parts that differ, with their paths. A side that lacks the part gives nil.
    package func forEachDifference(
        from old: Value, at path: String = "", _ visit: (_ path: String, _ old: Value?, _ new: Value?) throws -> Void
    ) rethrows {
        guard mayBeVisited, !Equality.exact.holds(old, self) else { return }
        let parts: [(path: String, old: Value?, new: Value?)]
        if wrapper == nil, old.wrapper == nil, let new = members, let old = old.members {
            parts = old.merging(new).map {
                ((path.isEmpty ? "" : path + ".") + Names.quoted($0.name.string), old[$0.name], new[$0.name])
            }
        } else if let new = elements, let old = old.elements {
            parts = (0..<max(old.count, new.count)).map {
                ("\(path)[\($0)]", $0 < old.count ? old[$0] : nil, $0 < new.count ? new[$0] : nil)
            }
        } else {
            return try visit(path, old, self)
        }
        for (path, old, new) in parts {
            if let old, let new {
                try new.forEachDifference(from: old, at: path, visit)
            } else {
                try visit(path, old, new)
            }
        }
    }
}
