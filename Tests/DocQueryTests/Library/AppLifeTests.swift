import DocQuery
import Foundation
import Testing

/// An app goes through three versions, beside one that keeps its notes with `JSONEncoder` and `JSONDecoder`.
@Suite struct AppLifeTests {
    struct First: Codable { var id: Int, name: String, price: Double }

    struct Second: Codable { var id: Int, title: String, cents: Int }

    struct Third: Codable, Equatable { var id: Int, title: String, cost: Int, tags: [String] }

    struct Crash: Error {}

    static func second(_ old: First) -> Second { Second(id: old.id, title: old.name, cents: Int(old.price * 100)) }
    static func third(_ old: Second) -> Third { Third(id: old.id, title: old.title, cost: old.cents, tags: []) }

    /// The peer's file after an upgrade from one version to the next.
    static func upgraded(_ data: Data, from version: Int) throws -> Data {
        try version == 0
            ? JSONEncoder().encode(JSONDecoder().decode([First].self, from: data).map(second))
            : JSONEncoder().encode(JSONDecoder().decode([Second].self, from: data).map(third))
    }

    /// `failing` is the step that fails: either migration, or the seed.
    static func launch(_ store: DocumentStore, version: Int, seed: Data, failing: Int?) async throws {
        let migrations: [DocumentStore.Migration] = [
            .init("cents", of: "notes") { (old: First) in
                if failing == 0, old.id > 1 { throw Crash() }
                return second(old)
            },
            .init(
                "cost",
                "notes rename cents to cost; notes default tags = []"
                    + (failing == 1 ? "; notes update cost = 1 / title" : "")),
        ]
        try await store.prepare(
            seeds: [.init("notes", data: failing == 2 ? Data("[{".utf8) : seed)],
            migrations: Array(migrations.prefix(version)))
    }

    /// Changes one note and adds another, in the store and in the peer's file.
    static func use<Note: Codable & Sendable>(
        _ store: DocumentStore, _ plain: inout Data, id: WritableKeyPath<Note, Int>,
        text: WritableKeyPath<Note, String>, random: inout TextGenerator
    ) async throws {
        let collection = store.collection("notes", of: Note.self)
        var (stored, notes) = (try await collection.all(), try JSONDecoder().decode([Note].self, from: plain))
        let (index, new) = (Int.random(in: notes.indices, using: &random), "\"é \(random.next())")
        (stored[index][keyPath: text], notes[index][keyPath: text]) = (new, new)
        var added = notes[0]
        added[keyPath: id] = notes.count + 1
        try await collection.save([stored[index], added])
        plain = try JSONEncoder().encode(notes + [added])
    }

    @Test(arguments: [[2], [0, 2], [1, 2], [0, 1, 2]], 0..<16) func bothEndWithTheSameNotes(
        versions: [Int], number: Int
    ) async throws {
        var random = TextGenerator(seed: number)
        let scratch = try Scratch()
        var seeds = [
            try JSONEncoder().encode(
                (1...3).map { First(id: $0, name: "n\($0)", price: Double(random.next() % 40) / 4) })
        ]
        for version in 0..<2 { seeds.append(try Self.upgraded(seeds[version], from: version)) }
        var (plain, plainVersion) = (seeds[versions[0]], versions[0])
        for (launch, version) in versions.enumerated() {
            let failing = launch == 0 ? number % 4 : launch == 1 ? number / 4 : Int(random.next() % 4)
            try? await Self.launch(scratch.open(), version: version, seed: seeds[version], failing: failing)
            let store = try scratch.open()
            try await Self.launch(store, version: version, seed: seeds[version], failing: nil)
            for step in plainVersion..<version { plain = try Self.upgraded(plain, from: step) }
            plainVersion = version
            switch version {
            case 0: try await Self.use(store, &plain, id: \First.id, text: \.name, random: &random)
            case 1: try await Self.use(store, &plain, id: \Second.id, text: \.title, random: &random)
            default: try await Self.use(store, &plain, id: \Third.id, text: \.title, random: &random)
            }
        }
        let stored = Data((scratch.files["notes.json"] ?? "").utf8)
        #expect(try JSONDecoder().decode([Third].self, from: stored) == JSONDecoder().decode([Third].self, from: plain))
        let objects = try JSONSerialization.jsonObject(with: stored) as? [[String: Any]]
        #expect(objects?.allSatisfy { $0.count == 4 } == true)
    }
}
