import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Follows expressions and stages over the first documents of each collection. It never fetches a URL.
package struct Sampler {
    package static let documentLimit: Int = 400
    private static let byteLimit: Int = 1 << 20

    package let catalog: Catalog
    package let variables: [String: Variable]

    /// The documents of the frames, the innermost last.
    package func documents(in frames: [CursorNotes.Frame]) throws -> [Sample] {
        try frames.reduce(into: []) { documents, frame in
            switch frame {
            case .results(let pipeline): documents.append(try sample(pipeline, in: documents))
            case .elements(let expression): documents.append(try sample(expression, in: documents))
            }
        }
    }

    package func sample(_ expression: Expression, in documents: [Sample]) throws -> Sample {
        switch expression.kind {
        case .literal(let value): return Sample(values: [value])
        case .this: return documents.last ?? Sample()
        case .outer: return documents.dropLast().last ?? Sample()
        case .variable(let name):
            guard let variable = variables[name] else { return Sample() }
            return Sample(
                values: [variable.value], home: try variable.origin?.provenance.home(),
                path: variable.origin?.path ?? [])
        case .collection(let name): return try sample(catalog.collection(named: name))
        case .referrers(let field): return try sample(catalog.collection(named: field.collection))
        case .from(let clause):
            guard let place = clause.location.literal?.string else { return Sample() }
            let (address, name) = try catalog.address(of: place, clause: clause)
            return try sample(catalog.open(address, name: name))
        case .path(let root, let steps): return try follow(steps[...], from: root, in: documents)
        case .pipeline(let pipeline): return try sample(pipeline, in: documents)
        case .object(let members):
            let named = members.compactMap { name, value in
                name.literal?.string.map { NamedExpression(name: $0, expression: value) }
            }
            return Sample(made: try fields(named, in: documents))
        case .coalesce(let operands): return try sample(operands[0], in: documents)
        case .call(let function, let arguments) where function.traits.contains(.givesElements):
            return try sample(arguments[0], in: documents)
        default: return Sample()
        }
    }

    package func sample(_ collection: Dataset) throws -> Sample {
        if collection.table.isSingle, collection.table.byteCount > Self.byteLimit,
            let file = collection.source as? WorkingFile
        {
            return Sample(values: [try file.outlineOfObject(at: collection.table.path)], home: collection)
        }
        var (values, size) = ([Value](), 0)
        try collection.table.scan { row in
            values.append(row.value.kept())
            size += row.place.extent.range.count
            return values.count < Self.documentLimit && size < Self.byteLimit
        }
        let computed = try catalog.declarations.definitions.filter {
            try catalog.name($0.field.collection, means: collection)
        }
        return Sample(values: values, home: collection, made: computed.map { ($0.field.path[0], Sample()) })
    }

    private func follow(_ steps: ArraySlice<PathStep>, from root: Expression, in documents: [Sample]) throws -> Sample {
        var steps = steps
        var current: Sample
        if case .collection(let name) = root.kind {
            var collection = try catalog.collection(named: name)
            while let field = steps.first?.fieldName,
                let member = try catalog.member(field, of: collection, keying: .never)
            {
                (collection, steps) = (member, steps.dropFirst())
            }
            if steps.first?.patternStep == .values { collection = try catalog.reopen(collection, keying: .always) }
            current = try sample(collection)
        } else {
            current = try sample(root, in: documents)
        }
        for step in steps {
            let isList = !root.isThis && current.path.isEmpty && current.home?.table.isSingle == false
            switch step.kind {
            case .field(let name): current = current.member(name)
            case .index: current.values = current.leaves
            case .slice: continue
            case .values, .descendants:
                // The sample of a list is its elements already.
                guard step.patternStep != .values || !isList else {
                    current.home = nil
                    break
                }
                let pattern = PathPattern([step.patternStep].compactMap { $0 })
                current = Sample(
                    values: try current.values.flatMap { try pattern.matches(in: $0).prefix(Self.documentLimit) })
            case .arrow: current = try targets(of: current)
            case .projection(let object): current = try sample(object, in: documents + [current])
            }
        }
        return current
    }

    private func targets(of references: Sample, explicit: FieldName? = nil) throws -> Sample {
        let target =
            try explicit.map(catalog.target)
            ?? catalog.targetCandidates(for: references.path, in: references.home).first?.target
        return try target.map { try sample(catalog.open($0.address, name: $0.name)) } ?? Sample()
    }

    private func fields(_ items: [NamedExpression], in documents: [Sample]) throws -> [(name: String, sample: Sample)] {
        try items.map { ($0.name, try sample($0.expression, in: documents)) }
    }

    private func sample(_ pipeline: Pipeline, in outer: [Sample]) throws -> Sample {
        var current = try sample(pipeline.source, in: outer)
        let number = Sample(values: [.integer(0)])
        for stage in pipeline.stages {
            let documents = outer + [current]
            switch stage.traits.output {
            case .same, .copies, .file, .changes: continue
            case .object(let items, var others):
                if case .aggregate(.pivot(let column, _, _), _) = stage.kind {
                    others = try sample(column, in: documents).commonValues.map(\.value.plainText.string)
                }
                current = Sample(made: try fields(items, in: documents) + others.map { ($0, number) })
            case .extended(let items): current.made += try fields(items, in: documents)
            case .without(let paths):
                current.removed.formUnion(paths.compactMap { $0.fieldNames?.count == 1 ? $0.naturalName : nil })
            case .value(let value): current = try value.map { try sample($0, in: documents) } ?? number
            case .elements(let list): current = try sample(list, in: documents)
            case .groups(let keys):
                var items = current
                items.values = [.list(current.values)]
                current = Sample(made: try fields(keys, in: documents) + [("count", number), ("items", items)])
            case .targets(let path, let target):
                current = try targets(of: sample(path, in: documents), explicit: target)
            case .related(let path, let target, let name):
                current.made.append(
                    (name ?? path.naturalName ?? "", try targets(of: sample(path, in: documents), explicit: target)))
            case .report(let names): current = Sample(made: names.map { ($0, Sample()) })
            }
        }
        return current
    }
}

extension Session {
    /// Looks at the store without fetching, waiting or taking long.
    package func glancing<Result>(_ look: (Sampler) -> Result) -> Result {
        catalog.isGlancing = true
        defer { catalog.isGlancing = false }
        return transactions.glancing {
            catalog.peeking { monitor.limiting(toSeconds: 1) { look(Sampler(catalog: catalog, variables: variables)) } }
        }
    }
}
