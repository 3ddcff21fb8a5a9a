import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSyntax

/// What the prompt asks between statements. None of it fetches, waits for input, or takes long.
extension Session {

    package var collectionNames: [String] {
        glancing { $0.catalog.names(readLimit: Catalog.glanceLimit).map(\.name) }
    }

    package func hasCollection(named name: String) -> Bool {
        glancing { _ in (try? catalog.address(of: name)) != nil }
    }

    /// The ways to go on from a statement that is being typed; nil inside a comment.
    package func completions(after text: String) -> Completions? {
        UnfinishedText(text).map { text in
            Completions(typed: text.typed, choices: glancing { Completer(text: text, sampler: $0).choices() })
        }
    }

    package func highlighting(of text: String) -> Highlighting {
        Highlighting(of: text, functions: catalog.functions)
    }

    /// Queries that work on one of these collections.
    package func suggestedQueries(among names: [String]) -> [String] {
        glancing { sampler in
            let small = names.prefix(8).filter { name in
                catalog.possibleLocations(of: name).allSatisfy { location in
                    location.databaseAddress != nil || location.fileSize <= Catalog.glanceLimit
                }
            }
            let samples = small.compactMap { try? sampler.sample(catalog.collection(named: $0)) }
            guard let best = samples.max(by: { $0.values.count < $1.values.count }), let home = best.home,
                best.values.count > 1
            else {
                return [" browse", " describe"].map { Self.sourceSpelling(of: names[0]) + $0 }
            }
            let fields = best.fields.filter { Display.escaped($0.name) == $0.name }
            let flag = fields.first { $0.sample.typeName == "bool" }.map { " where " + Names.quoted($0.name) }
            let order =
                (fields.first { $0.sample.typeName == "date" } ?? fields.last { $0.sample.typeName == "number" })
            let query = (flag ?? "") + (order.map { " sort \(Names.quoted($0.name)) desc" } ?? "") + " limit 5"
            return [query, " describe", " browse"].map { Self.sourceSpelling(of: home.name) + $0 }
        }
    }
}
