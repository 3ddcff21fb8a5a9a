import DocCore
import DocSource
import DocSyntax

extension Statement {
    package func possibleLocations(in catalog: Catalog) -> Set<Location> {
        Set(collectionNames(declarations: catalog.declarations).flatMap(catalog.possibleLocations))
    }
    /// The collections that the statement names, and those that its references or delete rules may lead to.
    /// It may be more than it needs: they are only opened, so that all are of one moment.
    private func collectionNames(declarations: Declarations) -> Set<String> {
        var names: Set<String> = []
        var referenceFields: Set<String> = []
        var usesRelations = false
        var expressions = if case .migrate = kind { allExpressions } else { self.expressions }
        if !expressions.isEmpty {
            expressions += declarations.definitions.map(\.expression) + declarations.functions.compactMap(\.body)
        }
        for expression in expressions {
            expression.forEachDescendant { descendant in
                switch descendant.kind {
                case .collection(let name): names.insert(name)
                case .referrers(let field):
                    names.insert(field.collection)
                    referenceFields.formUnion(field.path.suffix(1))
                case .path(_, let steps):
                    for (step, next) in zip(steps, steps.dropFirst()) where next.isArrow {
                        referenceFields.insert(step.fieldName ?? "")
                    }
                case .pipeline(let pipeline):
                    for stage in pipeline.stages {
                        usesRelations = usesRelations || stage.writes
                        switch stage.traits.output {
                        case .related(let path, let target, _), .targets(let path, let target):
                            referenceFields.insert(path.naturalName ?? "")
                            if let target { names.insert(target.collection) }
                        default: break
                        }
                    }
                default: break
                }
            }
        }
        for field in referenceFields { names.formUnion(Catalog.targetNames(forField: field).names) }
        if usesRelations || !referenceFields.isEmpty {
            names.formUnion(declarations.relations.flatMap { [$0.source.collection, $0.target.collection] })
        }
        return names
    }

    /// Whether it, or a statement that it runs, may make a collection's file.
    package var mayCreateFiles: Bool {
        switch kind {
        case .create, .run: true
        default: seeds || children.contains(where: \.mayCreateFiles)
        }
    }

    /// Whether it is a `seed`, whose source may not even be opened.
    var seeds: Bool {
        switch kind {
        case .pipeline(let pipeline), .bind(_, let pipeline), .piped(_, _, .success(let pipeline)):
            if case .add(.seed) = pipeline.effect?.kind { true } else { false }
        default: false
        }
    }
}
