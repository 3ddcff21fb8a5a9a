import DocCore

extension Shape {
    /// A draft 2020-12 schema that each of the values satisfies.
    package func jsonSchema(title: String) -> Value {
        let head = Value(members: [
            "$schema": Value("https://json-schema.org/draft/2020-12/schema"), "title": Value(title),
        ])
        return .object((head.members ?? Members()).merging(constraints(isRoot: true)))
    }

    private func constraints(isRoot: Bool = false) -> Members {
        var schema = Members()
        func set(_ name: String, _ value: Value) { schema[Bytes(name)] = value }
        let types = ValueSet(.exact, of: kinds.map { Value(typeName(of: $0)) }).values
        if let first = types.first { set("type", types.count == 1 ? first : .list(types)) }
        let texts = kinds.filter { typeName(of: $0) == "string" }
        if texts == [.uuid] || (texts == [.date] && !hasLooseDate) {
            set("format", Value(texts == [.uuid] ? "uuid" : "date-time"))
        }
        if !isRoot, let values = mapValues {
            set("additionalProperties", .object(values.constraints()))
        } else if !members.isEmpty {
            set("properties", .object(Members(distinct: members.map { ($0.name, .object($0.shape.constraints())) })))
            let required = members.filter { $0.shape.total == count(of: .object) }.map { Value.string($0.name) }
            if !required.isEmpty { set("required", .list(required)) }
        }
        if let element { set("items", .object(element.constraints())) }
        return schema
    }

    private func typeName(of kind: Kind) -> String {
        switch kind {
        case .null, .object, .string: kind.rawValue
        case .bool: "boolean"
        case .int: count(of: .double) > 0 ? "number" : "integer"
        case .double: "number"
        case .date, .uuid: "string"
        case .list: "array"
        }
    }
}
