import DocCore
import DocPlan
import DocSyntax

/// The operations that make one value of many documents.
extension NodeLowering {
    func lower(_ aggregation: Stage.Aggregation, by keys: [NamedExpression], _ node: Plan.Node, in scope: Scope) throws
        -> Lowered
    {
        let span = node.stage.span
        var origins: [String: Origin] = [:]
        let output: GroupOperator.Output
        switch aggregation {
        case .items:
            output = .group(item: item(holding: node.held, in: scope))
            origins["items"] = scope.document
        case .count: output = .count(onSingle: keys.isEmpty ? compiler.objectWatch(at: span, in: scope) : nil)
        case .one(let aggregate, let value):
            let (operand, origin) = try compiler.compile(value, in: scope)
            output = .aggregate(aggregate, operand, watch: compiler.orderWatch(value, origin: origin, at: span))
        }
        let nodes = try keys.map { key in
            let (value, origin) = try compiler.compile(key.expression, in: scope)
            origins[key.name] = origin
            return (name: key.name, node: value)
        }
        let origin = results(of: node, in: scope) { [origins] in origins[$0] }
        return ({ GroupOperator(keys: nodes, output: output, span: span, next: $0) }, scope.reshaped(as: origin))
    }

    /// What a group holds of each of its rows.
    private func item(holding held: Plan.Held, in scope: Scope) -> Node? {
        switch held {
        case .nothing: return nil
        case .everything: return ClosureNode { $0.value }
        case .fields(let fields):
            let (copier, arena) = (FieldCopier(fields) { scope.slots?.slot(for: $0) }, ByteArena())
            return ClosureNode { row in copier.copy(row).map { .rawObject(arena.keep($0)) } ?? row.value }
        }
    }

    func lower(_ summary: Stage.Summary, _ node: Plan.Node, in scope: Scope) -> Lowered {
        let (span, monitor) = (node.stage.span, monitor)
        switch summary {
        case .chart:
            let width = context.options.textWidth()
            let builder: Builder = {
                DigestOperator(
                    at: span, next: $0, initial: Chart.init, add: { try $0.add($1) },
                    result: { chart, _ in Value(chart.text(width: width)) })
            }
            return (builder, scope.reshaped(as: nil))
        case .schema(let form):
            let builder: Builder = { [origin = scope.document] in
                DigestOperator(
                    at: span, next: $0, initial: Shape.init, add: { try $0.add($1, monitor: monitor) },
                    result: { shape, _ in try Self.schema(form, of: shape, from: origin) })
            }
            return (builder, scope.reshaped(as: results(of: node, in: scope)))
        }
    }

    private static func schema(_ form: Stage.SchemaForm, of shape: Shape, from origin: Origin?) throws -> Value {
        let name = try origin?.path.last ?? origin?.provenance.home()?.name.parts(separatedBy: ".").last ?? "document"
        switch form {
        case .fields: return .list(shape.fieldRows())
        case .jsonSchema: return shape.jsonSchema(title: Inflection.singular(of: name))
        case .swift(let typeName):
            return Value(SwiftModels(of: shape, rootName: typeName ?? Inflection.singular(of: name)).source)
        }
    }
}
