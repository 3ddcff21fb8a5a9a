import DocCore
import DocEngine
import DocSyntax

/// Lets the engine run a selection's first steps, so that only the documents which pass them are decoded.
extension Selection {
    /// The first stored document that decodes, among a few.
    func example(on connection: Connection) throws -> Value? {
        try Selection(name: name, steps: [.slice(offset: 0, count: 8)]).read(on: connection).values.first {
            (try? ValueDecoder($0, rules: connection.rules).decode(Document.self)) != nil
        }
    }

    /// The documents that those steps leave, and the other steps. Nil if the engine can run none.
    func narrowed(on connection: Connection) throws -> (rows: Rows, rest: Selection)? {
        try runningInEngine(on: connection) { snapshot, pipeline, rest, key in
            // Which documents an offset passes over depends on which decode.
            if skipsMisfits, steps.contains(where: { if case .slice(1..., _) = $0 { true } else { false } }) {
                return nil
            }
            var rows = Rows(values: [], key: key)
            try snapshot.forEachResult(of: pipeline) { rows.values.append($0.kept()) }
            // The filters are tried again on the models, in case a decoder has had a say after all.
            let filters = steps.dropLast(rest.count).filter { if case .filter = $0 { true } else { false } }
            return (rows, Selection(name: name, steps: filters + rest))
        }
    }

    /// Nil unless the engine can run all the steps.
    func countInEngine(on connection: Connection) throws -> Int? {
        try runningInEngine(on: connection) { snapshot, pipeline, rest, _ in
            try rest.isEmpty && !skipsMisfits ? snapshot.value(of: pipeline.counted).plainInteger : nil
        }
    }

    private func runningInEngine<Result>(
        on connection: Connection, _ body: (ReadSnapshot, Pipeline, _ rest: [Step], LookupKey?) throws -> Result?
    ) throws -> Result? {
        connection.expect(collection: name)
        guard steps.contains(where: \.isByProperty), related.isEmpty, !connection.rules.readsCells,
            !connection.session.catalog.hasComputedFields,
            !steps.contains(where: { if case .parent = $0 { true } else { false } })
        else { return nil }
        do {
            return try connection.session.inquire(about: name) { snapshot in
                guard let collection = try snapshot.catalog.find(name), !collection.table.isKeyed,
                    !collection.table.isSingle
                else { return nil }
                var (example, tries): (Value?, Int) = (nil, 0)
                try collection.table.read { row in
                    tries += 1
                    if (try? ValueDecoder(row.value, rules: connection.rules).decode(Document.self)) != nil {
                        example = row.value.kept()
                    }
                    return example == nil && tries < 8
                }
                var (pipeline, rest) = (all, steps[...])
                while let example, let longer = rest.first?.added(to: pipeline, example: example, on: connection) {
                    (pipeline, rest) = (longer, rest.dropFirst())
                }
                return try pipeline.stages.isEmpty
                    ? nil : body(snapshot, pipeline, Array(rest), snapshot.catalog.key(of: collection))
            }
        } catch let error where error is PropertyDiffers || error is DecodingError {
            return nil
        }
    }
}

extension Selection.Step {
    fileprivate var isByProperty: Bool {
        switch self {
        case .filter(_, let use): use != nil
        case .sort(let terms): terms[0].use != nil
        case .slice, .parent: false
        }
    }

    fileprivate func added(to pipeline: Pipeline, example: Value, on connection: Connection) -> Pipeline? {
        switch self {
        case .filter(_, let use): return use?.expression(example, connection).map(pipeline.filtered)
        case .sort(let terms):
            let keys = terms.compactMap { term in
                term.use?.expression(example, connection).map { ($0, term.isDescending) }
            }
            return keys.count == terms.count ? pipeline.sorted(by: keys) : nil
        case .slice(let offset, let count): return pipeline.skipping(offset).limited(to: count)
        case .parent: return nil
        }
    }
}
