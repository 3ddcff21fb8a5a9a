import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// The rows that a path with `*` or `..` leads to.
private final class MatchSource: RowSource {
    enum Base {
        case documents(TableSource)
        case value(Node)
    }

    private let base: Base
    private let elements: StoredElements
    private let monitor: Monitor

    init(_ base: Base, elements: StoredElements, monitor: Monitor) {
        (self.base, self.elements, self.monitor) = (base, elements, monitor)
    }

    func run(_ outer: borrowing Row, into head: Operator) throws {
        let expansion = ExpandOperator(monitor: monitor, next: head) { [elements] row, emit in
            try elements.expand(row) { match in
                do { return try emit(match) } catch { throw match.naming(error) }
            }
        }
        switch base {
        case .documents(let table): try table.run(outer, into: expansion)
        case .value(let node):
            let row = Row(try node.evaluate(outer))
            try expansion.start(.list)
            _ = try expansion.push(row)
            try expansion.finish()
        }
    }
}

extension PlanLowering {
    func lower(_ matches: Plan.Matches, of source: Expression, in outer: Scope, rows: Scope) throws -> LoweredStart {
        var scope = rows
        let (base, origin): (MatchSource.Base, Origin?)
        switch matches.base {
        case .collection(let collection):
            let table = TableSource(context: context) { _ in collection }
            (table.read, table.readsPart) = (.everything, PartialReading.streamTree)
            (base, origin) = (.documents(table), Origin(Provenance(collection, catalog: catalog)))
            (scope.stored, scope.holdsParts) = ({ collection }, true)
        case .value(let expression):
            let compiled = try compiler.compile(expression, in: outer)
            (base, origin) = (.value(compiled.node), compiled.origin)
        }
        var elements = StoredElements(
            steps: matches.steps.map { $0.editStep { _ in ConstantNode(.null) } }, plainPath: nil,
            watch: compiler.linter.matchWatch(for: matches.steps, from: origin, in: outer))
        elements.keepsHolder = false
        scope.document = Origin(
            Provenance(
                results: "value of \(source.span.shownText.clipped(to: 40))", of: nil,
                contains: rerun(Pipeline(source: source), in: outer)))
        return LoweredStart(supply: MatchSource(base, elements: elements, monitor: context.monitor), scope: scope)
    }
}

extension NodeLowering {
    func lowerElements(_ path: Expression, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let (steps, isWriting) = (path.documentSteps, plan.setting.isWriting)
        let later = plan.pipeline.stages[(node.id + 1)...]
        let hasWildcard = steps?.contains(where: \.isWildcard) == true
        let isStored =
            steps?.isWritable == true
            && (isWriting
                || steps?.contains { $0.fieldName.map { compiler.isComputed($0, in: scope) } == true } == false)
        guard !isWriting || (isStored && scope.stored != nil) else {
            throw path.indexAfterWildcard
                ?? Diagnostic(
                    "before a write, `each` takes a path in the document", at: path.span,
                    hint: "go to the targets of references with `follow`")
        }
        let compiled = isStored && hasWildcard ? nil : try compiler.compile(path, in: scope)
        let origin = compiled?.origin ?? (hasWildcard ? compiler.origin(ofComputed: path, in: scope) : nil)
        var next = scope.reshaped(as: origin ?? results(of: node, in: scope))
        next.outer = .holder(scope.document)
        let needsHolder = later.contains(where: \.readsOuter) || plan.setting.writeReadsOuter
        if let list = compiled?.node, !isWriting, !isStored || !later.contains(where: \.asksForPlace) {
            let builder = expanding { row, emit in
                let value = try list.evaluate(row)
                let (place, holder) = (
                    row.place, needsHolder || later.isEmpty ? RowContext(holder: row.value.kept()) : nil
                )
                guard value.isList else { return try value.isNull || emit(Row(value, place: place, context: holder)) }
                return try !value.containsElement { try !emit(Row($0, place: place, context: holder)) }
            }
            return (builder, next)
        }
        var elements = StoredElements(
            steps: try compiler.editSteps(path, in: scope), plainPath: compiled?.node,
            watch: compiler.linter.matchWatch(for: (steps ?? [])[...], from: scope.document, in: scope))
        (elements.isWriting, elements.keepsHolder) = (isWriting, needsHolder)
        (next.stored, next.holdsParts) = (scope.stored, true)
        return (expanding(elements.expand), next)
    }
}
