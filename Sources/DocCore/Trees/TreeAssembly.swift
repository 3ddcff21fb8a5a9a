import DocBase

/// `tree`: puts a value together from the paths and values of its leaves.
package final class TreeAssembly {
    private final class Branch {
        var value: Value?
        var keys: [PathKey] = []
        var children: [PathKey: Branch] = [:]
        /// One more than its highest index.
        var length: Int = 0
    }

    /// The most nulls that may be made up for the elements that no path names.
    private static let gapLimit: Int = 1_000_000

    private let root: Branch = Branch()
    private var gaps: Int = 0

    package static func value(of leaves: [Value]) throws -> Value {
        let assembly = TreeAssembly()
        for leaf in leaves {
            guard let text = leaf["path"]?.text, let value = leaf["value"] else {
                throw Diagnostic(
                    "`tree` needs leaves with a `path` that is text and a `value`, and got \(leaf.described)")
            }
            guard let path = [PathKey](spelled: text) else {
                throw Diagnostic(
                    "\(Value.string(text).brief) is no path", hint: #"paths look like a.b[0] or a["odd name"]"#)
            }
            guard path.count <= Limits.dataNesting else { throw Limits.tooDeep() }
            try Meter.charge(path.count * 8)
            try assembly.add(value, at: path)
        }
        return try assembly.value(of: assembly.root, at: [])
    }

    private func add(_ value: Value, at path: [PathKey]) throws {
        func clash(_ count: Int, _ problem: String) -> Diagnostic {
            Diagnostic("`tree` gets the path \(Value.string(Array(path[..<count]).spelled).brief) \(problem)")
        }
        var branch = root
        for (position, key) in path.enumerated() {
            guard branch.value == nil else { throw clash(position, "with a value, and also with paths below it") }
            guard branch.keys.first.map({ ($0.name == nil) == (key.name == nil) }) ?? true else {
                throw clash(position, "both as a list and as an object")
            }
            if case .index(let index) = key { branch.length = max(branch.length, min(index, .max / 4) + 1) }
            let child = branch.children[key] ?? Branch()
            if branch.children.updateValue(child, forKey: key) == nil { branch.keys.append(key) }
            branch = child
        }
        guard branch.value == nil else { throw clash(path.count, "twice") }
        guard branch.keys.isEmpty else { throw clash(path.count, "with a value, and also with paths below it") }
        branch.value = value
    }

    private func value(of branch: Branch, at path: [PathKey]) throws -> Value {
        guard let first = branch.keys.first else { return branch.value ?? .null }
        func part(_ key: PathKey) throws -> Value {
            guard let child = branch.children[key] else { return .null }
            return try child.value ?? value(of: child, at: path + [key])
        }
        guard first.name == nil else {
            return .object(Members(distinct: try branch.keys.map { ($0.name ?? .empty, try part($0)) }))
        }
        gaps += branch.length - branch.keys.count
        guard gaps <= Self.gapLimit else {
            throw Diagnostic(
                "the index in \(Value.string((path + [.index(branch.length - 1)]).spelled).brief) is so large that `tree` would have to make up over \(Self.gapLimit.grouped) nulls"
            )
        }
        return .list(try (0..<branch.length).map { try part(.index($0)) })
    }
}
