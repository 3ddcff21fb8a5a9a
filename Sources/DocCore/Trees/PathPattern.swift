/// A value that a pattern can go into.
package protocol TreeNode {
    var isList: Bool { get }
    var isObject: Bool { get }
    /// Visits the entries in order until `visit` gives false. It may leave out those that `filter` rules out.
    func forEachEntry(_ filter: EntryFilter, _ visit: (PathKey, Self) throws -> Bool) throws -> Bool
}

/// The entries of a list or an object that are worth a visit.
package enum EntryFilter {
    case all
    case named(Bytes)
    /// Those of that name, and those that may have such a member at some depth.
    case holding(Bytes)

    @inline(__always)
    func admits(name: Bytes?, token: Bytes) -> Bool {
        switch self {
        case .all: true
        case .named(let wanted): name == wanted
        case .holding(let wanted): name == wanted || token.mayHoldMember(wanted)
        }
    }
}

/// A path that may lead to many values, such as `packages.*.version` or `spec..containers`.
package struct PathPattern: Sendable {
    package enum Step: Sendable, Equatable {
        /// Of a list, this is the field of each element.
        case field(Bytes)
        /// Of an object, this is the member of that name.
        case index(Int)
        /// An object's values, or a list's elements.
        case values
        case descendants(Bytes)

        package var name: Bytes? {
            switch self {
            case .field(let name), .descendants(let name): name
            case .index, .values: nil
            }
        }

        package var isWildcard: Bool {
            switch self {
            case .values, .descendants: true
            case .field, .index: false
            }
        }
    }

    package let steps: [Step]

    package init(_ steps: [Step]) {
        self.steps = steps
    }

    /// Whether one value can be reached in two ways, as `b` is by `..a..b` where one `a` lies in another.
    package var mayRepeat: Bool { steps.count { $0.isWildcard && $0.name != nil } > 1 }

    /// Visits the values in the order of the text, until `visit` gives false. A list that a name leads to stands for
    /// its elements, unless `joinsLists` is off.
    @discardableResult
    package func forEachMatch<Tree: TreeNode>(in root: Tree, joinsLists: Bool = true, _ visit: (Tree) throws -> Bool)
        throws -> Bool
    {
        let joins = joinsLists && (steps.isEmpty || steps.last?.name != nil)
        func match(_ node: Tree, from position: Int) throws -> Bool {
            try Meter.charge()
            guard position < steps.count else {
                return try joins && node.isList ? node.forEachEntry(.all) { try visit($1) } : visit(node)
            }
            switch steps[position] {
            case .field where node.isList: return try node.forEachEntry(.all) { try match($1, from: position) }
            case .field(let name): return try node.forEachEntry(.named(name)) { try match($1, from: position + 1) }
            case .values: return try node.forEachEntry(.all) { try match($1, from: position + 1) }
            case .index(let index) where node.isList:
                var elements: [Tree] = []
                _ = try node.forEachEntry(.all) { _, element in
                    elements.append(element)
                    return index < 0 || elements.count <= index
                }
                return try elements.position(forIndex: index).map { try match(elements[$0], from: position + 1) }
                    ?? true
            case .index(let index):
                return try node.forEachEntry(.named(Bytes(String(index)))) { try match($1, from: position + 1) }
            case .descendants(let name):
                return try node.forEachEntry(.holding(name)) { key, entry in
                    try (key.name != name || match(entry, from: position + 1)) && match(entry, from: position)
                }
            }
        }
        return try match(root, from: 0)
    }

    package func matches(in value: Value, joinsLists: Bool = true) throws -> [Value] {
        var found: [Value] = []
        try forEachMatch(in: value, joinsLists: joinsLists) { match in
            found.append(match)
            return true
        }
        return found
    }

    /// Whether it leads to anything, even an empty list.
    package func reachesAnything(in value: Value) throws -> Bool {
        try !forEachMatch(in: value, joinsLists: false) { _ in false }
    }
}

extension Value: TreeNode {
    package func forEachEntry(_ filter: EntryFilter, _ visit: (PathKey, Value) throws -> Bool) throws -> Bool {
        if let text = rawContainer {
            return try text.forEachEntry(filter) { key, extent, _ in
                try visit(key, Value(token: text.slice(extent.range)))
            }
        }
        if case .named(let name) = filter { return try member(name).map { try visit(.name(name), $0) } ?? true }
        return try members?.allSatisfy { try visit(.name($0.name), $0.value) }
            ?? elements?.enumerated().allSatisfy { try visit(.index($0), $1) } ?? true
    }
}

extension Bytes {
    /// False if this checked value certainly has no member of that name at any depth.
    @inline(__always)
    func mayHoldMember(_ name: Bytes) -> Bool {
        self[0].isOpener && (firstOffset(of: name) != nil || contains(.backslash))
    }

    /// Visits the entries of a checked list or object. Of members with one name only the last is visited, together
    /// with the extents of those that it hides.
    func forEachEntry(_ filter: EntryFilter, _ visit: (PathKey, Extent, _ hidden: [Extent]) throws -> Bool) throws
        -> Bool
    {
        try Meter.charge(count >> 6)
        var cursor = EntryCursor(self)
        guard self[0] == .openBrace else {
            var index = 0
            while cursor.advance() {
                defer { index += 1 }
                if filter.admits(name: nil, token: cursor.token), try !visit(.index(index), cursor.extent, []) {
                    return false
                }
            }
            return true
        }
        var members: [(name: Bytes, extent: Extent, isHidden: Bool)] = []
        var (positions, hidden): ([Bytes: Int], [Bytes: [Extent]]) = ([:], [:])
        while cursor.advance() {
            let name = cursor.name
            if let earlier = positions.isEmpty ? members.lastIndex(where: { $0.name == name }) : positions[name],
                !members[earlier].isHidden
            {
                members[earlier].isHidden = true
                hidden[name, default: []].append(members[earlier].extent)
            }
            guard filter.admits(name: name, token: cursor.token) else { continue }
            members.append((name, cursor.extent, false))
            for position in members.count < 32 ? 0..<0 : (positions.isEmpty ? 0 : members.count - 1)..<members.count {
                positions[members[position].name] = position
            }
        }
        return try members.allSatisfy {
            try $0.isHidden || visit(.name($0.name), $0.extent, hidden.isEmpty ? [] : hidden[$0.name] ?? [])
        }
    }
}
