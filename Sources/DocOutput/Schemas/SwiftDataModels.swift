import DocBase
import DocCore
import DocSource
import DocSyntax

/// `@Model` classes for a collection, and for those that it refers to.
package final class SwiftDataModels {
    private final class Model {
        let name: String
        let collection: Dataset?
        var names: SwiftNames = .forModelProperties
        var nested: [String] = []
        var properties: [SwiftModels.Property] = []
        var key: SwiftModels.Property?
        var relationships: [String] = []
        /// The models that `link` needs, and its statements.
        var targets: [Model] = []
        var linking: [String] = []

        init(_ name: String, of collection: Dataset?) {
            self.name = name
            self.collection = collection
        }

        /// For a parameter or a property that holds many of them.
        var plural: String { Inflection.plural(of: Inflection.camelCase(Inflection.snakeCase(name))) }
    }

    private let types: SwiftModels
    private let tallies: Bool
    private let catalog: any Relationships
    private var models: [Model] = []

    package init(_ options: Stage.ModelOptions, in catalog: any Relationships) {
        types = SwiftModels(options)
        tallies = options.makesEnums
        self.catalog = catalog
        for name in ["Model", "Attribute", "Relationship", "Schema", "SwiftData"] {
            _ = types.typeNames.type(for: name)
        }
    }

    package func source(for shape: Shape, named name: String, in collection: Dataset?) throws -> String {
        guard shape.count(of: .object) == shape.total, !shape.members.isEmpty else {
            throw Diagnostic(
                "a `@Model` class needs documents that are all objects with fields", hint: "`schema swift` takes any")
        }
        try add(Model(types.typeNames.type(for: name, keepsSpelling: true), of: collection), shape: shape)
        let classes = try [types.addingCoders(to: declaration(of: models[0]))] + models.dropFirst().map(declaration)
        return ([["import Foundation", "import SwiftData"]] + classes).map { $0.joined(separator: "\n") }.joined(
            separator: "\n\n")
    }

    private func add(_ model: Model, shape: Shape) throws {
        models.append(model)
        model.properties = types.properties(of: shape, names: &model.names, nested: &model.nested)
        guard let collection = model.collection else { return }
        let key = try catalog.key(of: collection)
        model.key = model.properties.first { key?.parts.isEmpty == true && [$0.member] == key?.member }
        for association in try [false, true].flatMap({ try catalog.associations(from: collection, areFound: $0) }) {
            guard let field = model.properties.first(where: { [$0.member] == association.path }),
                let target = try self.model(for: association.target)
            else { continue }
            relate(field, of: model, to: target, by: association.key.member)
        }
    }

    private func model(for collection: Dataset) throws -> Model? {
        if let known = models.first(where: { $0.collection?.isSame(as: collection) == true }) { return known }
        let shape = Shape(tallies: tallies)
        try collection.table.read { row in
            try shape.add(row.value)
            return true
        }
        guard shape.count(of: .object) == shape.total, !shape.members.isEmpty else { return nil }
        let name = Inflection.singular(of: collection.table.path.last ?? collection.name)
        let model = Model(types.typeNames.type(for: name), of: collection)
        try add(model, shape: shape)
        return model
    }

    /// Nothing comes of references that are of several kinds.
    private func relate(_ field: SwiftModels.Property, of model: Model, to target: Model, by keyPath: [String]) {
        let isList = types.cases(of: field.shape) == [.list]
        guard let key = target.properties.first(where: { [$0.member] == keyPath }),
            let reference = isList ? field.shape.element : field.shape
        else { return }
        let isObject = types.cases(of: reference) == [.object] && !reference.hasDataForNames && key.member == "id"
        guard let value = isObject ? reference.members.first(where: { $0.name.string == "id" })?.shape : reference,
            case let kinds = [value, key.shape].map(types.cases),
            kinds.allSatisfy({ $0 == [.int] || $0 == [.string] || $0 == [.uuid] })
        else { return }

        let words = Inflection.words(in: field.member)
        let hasSuffix = words.count > 1 && ["id", "ids"].contains(words[words.count - 1].lowercased())
        let stem = words.dropLast(hasSuffix ? 1 : 0).joined(separator: "_")
        let name = model.names.property(
            for: !hasSuffix ? "linked_" + stem : isList ? Inflection.plural(of: stem) : stem)
        let isFirst = model !== target && !model.targets.contains { $0 === target }
        let inverse = target.names.property(for: isFirst ? model.plural : model.plural + "_by_" + stem)
        model.relationships.append(
            "@Relationship \(types.access)var \(name): " + (isList ? "[\(target.name)] = []" : target.name + "?"))
        target.relationships.append(
            "@Relationship(inverse: \\\(model.name).\(name)) \(types.access)var \(inverse): [\(model.name)] = []")
        if isFirst { model.targets.append(target) }

        let spelling = #""\($0)""# + (kinds.contains([.uuid]) ? ".lowercased()" : "")
        let references =
            !isList ? "[model.\(field.name)]" : field.isOptional ? "(model.\(field.name) ?? [])" : "model.\(field.name)"
        let hasNil = reference.count(of: .null) > 0 || (!isList && field.isOptional)
        let keys = references + (hasNil ? ".compactMap { $0 }" : "") + (isObject ? ".compactMap { $0.id }" : "")
        let (index, ownKey) = ("byKey\(model.relationships.count)", key.isOptional ? ".compactMap({ $0 })" : "")
        model.linking +=
            ["var \(index): [String: \(target.name)] = [:]"]
            + ["for key in [model.\(key.name)]\(ownKey).map({ \(spelling) }) { \(index)[key] = model }"].block(
                "for model in \(model === target ? "models" : target.plural)")
            + ["model.\(name) = \(keys).compactMap { \(index)[\(spelling)] }\(isList ? "" : ".first")"].block(
                "for model in models")
    }

    private func declaration(of model: Model) -> [String] {
        let (access, properties) = (types.access, model.properties)
        let stored = properties.map {
            ($0.name == model.key?.name ? "@Attribute(.unique) " : "") + "\(access)var \($0.name): \($0.type)"
        }
        let decoding = properties.map { property in
            let call = property.isOptional ? "decodeIfPresent(\(property.type.dropLast())" : "decode(\(property.type)"
            return "self.\(property.name) = try container.\(call).self, forKey: .\(property.name))"
        }
        let encoding = properties.map {
            "try container.encode\($0.isOptional ? "IfPresent" : "")(self.\($0.name), forKey: .\($0.name))"
        }
        let parameters = ["_ models: [\(model.name)]"] + model.targets.map { "\($0.plural): [\($0.name)]" }
        let link =
            ["/// Sets the relationships from the stored keys. Call it once the models have been decoded and inserted."]
            + model.linking.block("\(access)static func link(\(parameters.joined(separator: ", ")))")
        let parts: [[String]] = [
            stored + model.relationships, types.initializer(of: properties), types.codingKeys(for: properties),
            (["let container = try decoder.container(keyedBy: CodingKeys.self)"] + decoding).block(
                "\(access)init(from decoder: any Decoder) throws"),
            (["var container = encoder.container(keyedBy: CodingKeys.self)"] + encoding).block(
                "\(access)func encode(to encoder: any Encoder) throws"),
        ]
        let body = Array((parts + (model.linking.isEmpty ? [] : [link])).joined(separator: [""])) + model.nested
        return ["@Model"] + body.block("\(access)final class \(model.name): Codable")
    }
}
