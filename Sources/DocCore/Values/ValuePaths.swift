extension Value {
    /// The member at a path of objects.
    package func value(at path: [Bytes]) -> Value? {
        var value = self
        for name in path {
            guard let member = value.member(name) else { return nil }
            value = member
        }
        return value
    }

    /// A field as a path reads it: of a list, its elements' values, with lists among them joined.
    /// `found` is set if anything had the field.
    package func field(_ name: Bytes, found: inout Bool) -> Value? {
        guard isList else {
            let value = member(name)
            if value != nil { found = true }
            return value
        }
        var values: [Value] = []
        forEachElement { element in
            guard let value = element.field(name, found: &found) else { return }
            if value.isList { value.forEachElement { values.append($0) } } else { values.append(value) }
        }
        return .list(values)
    }

    /// Whether any value at a path, through lists at every step and at the end, passes the test.
    package func containsLeaf(at path: ArraySlice<Bytes>, where test: (Value) throws -> Bool) rethrows -> Bool {
        if isList { return try containsElement { try $0.containsLeaf(at: path, where: test) } }
        guard let name = path.first else { return try test(self) }
        return try member(name)?.containsLeaf(at: path.dropFirst(), where: test) ?? false
    }

    package func forEachLeaf(at path: ArraySlice<Bytes> = [], _ visit: (Value) throws -> Void) rethrows {
        _ = try containsLeaf(at: path) {
            try visit($0)
            return false
        }
    }
}
