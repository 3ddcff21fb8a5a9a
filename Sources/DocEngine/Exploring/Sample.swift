import DocCore
import DocSource

/// Some of the values that an expression gives, as far as they can be told without running it.
package struct Sample {
    package var values: [Value] = []
    /// Where they are stored, which decides what references among them lead to.
    package var home: Dataset?
    package var path: [String] = []
    /// The fields that a stage has made.
    package var made: [(name: String, sample: Sample)] = []
    package var removed: Set<String> = []

    package init(
        values: [Value] = [], home: Dataset? = nil, path: [String] = [], made: [(name: String, sample: Sample)] = []
    ) {
        (self.values, self.home, self.path, self.made) = (values, home, path, made)
    }

    /// The values with lists opened, as a path sees them.
    package var leaves: [Value] {
        var leaves: [Value] = []
        for value in values {
            _ = value.containsLeaf(at: []) { leaf in
                leaves.append(leaf)
                return leaves.count >= Sampler.documentLimit
            }
        }
        return leaves
    }

    /// Such as `string` or `number|null`.
    package var typeName: String {
        var seen: Set<String> = []
        let kinds = values.map { $0.kind == .string && Instant($0) != nil ? "date" : $0.kind.rawValue }
        return made.isEmpty || !kinds.isEmpty
            ? kinds.filter { seen.insert($0).inserted }.prefix(2).joined(separator: "|") : "object"
    }

    package func member(_ name: String) -> Sample {
        if let field = made.last(where: { $0.name == name }) { return field.sample }
        let wanted = Bytes(name)
        return Sample(values: leaves.compactMap { $0.member(wanted) }, home: home, path: path + [name])
    }

    /// In order of first appearance.
    package var fields: [(name: String, sample: Sample)] {
        var names = ValueSet(.exact)
        var samples: [Sample] = []
        for (index, leaf) in leaves.enumerated() {
            // The first shows all the columns of even a wide table, and typing must not wait for many such.
            for (name, value) in (leaf.members ?? Members()).prefix(index == 0 ? 20_000 : 1000) {
                let (position, isNew) = names.insert(.string(name))
                if isNew { samples.append(Sample()) }
                samples[position].values.append(value)
            }
        }
        let hidden = removed.union(made.map(\.name))
        return zip(names.values.compactMap(\.string), samples).filter { !hidden.contains($0.0) } + made
    }

    /// The strings, numbers and bools among them, the commonest first.
    package var commonValues: [(value: Value, count: Int)] {
        var distinct = ValueSet(.grouping)
        var counts: [Int] = []
        for value in leaves where !value.isObject && !value.isNull && value.plainText.count <= 80 {
            let (position, isNew) = distinct.insert(value)
            if isNew { counts.append(1) } else { counts[position] += 1 }
        }
        return zip(distinct.values, counts).sorted { $0.1 > $1.1 }
    }
}
