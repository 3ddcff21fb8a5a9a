import DocQuery
import Foundation
import Testing

private struct Todo: Codable, Equatable {
    var id: Int?
    var title: String
    var isDone = false
    var rank: Int?
    var listId: Int?
}

private struct Settings: Codable, Equatable {
    struct Window: Codable, Equatable {
        var width = 640
        var height = 480
    }

    var theme = "light"
    var volume = 0.5
    var window = Window()
    var nickname: String?
}

/// Each test runs on files and in memory.
struct CollectionTests {
    private let scratch: Scratch

    init() throws { scratch = try Scratch() }

    private func open(inMemory: Bool) async throws -> (store: DocumentStore, todos: DocumentCollection<Todo>) {
        let store = try inMemory ? .inMemory() : scratch.open()
        let todos = store.collection("todos", of: Todo.self)
        #expect(try await todos.all() == [])
        #expect(try await todos.count() == 0)
        #expect(try await todos.find(1) == nil)
        #expect(try await !todos.delete(1))
        try await todos.save([
            Todo(title: "a", rank: 2, listId: 1), Todo(title: "b", isDone: true, listId: 2),
            Todo(title: "c", rank: 1, listId: 1), Todo(title: "d", isDone: true, rank: 2),
        ])
        return (store, todos)
    }

    private func titles(_ todos: DocumentCollection<Todo>) async throws -> String {
        try await todos.all().map(\.title).joined()
    }

    @Test(arguments: [false, true]) func filtersAndOrder(inMemory: Bool) async throws {
        let (_, todos) = try await open(inMemory: inMemory)
        #expect(try await titles(todos.filter(\.isDone)) == "bd")
        #expect(try await titles(todos.filter(\.rank, equals: nil)) == "b")
        #expect(try await titles(todos.filter(\.title, in: "b"..<"d")) == "bc")
        #expect(try await titles(todos.filter(\.rank, in: [1, nil])) == "bc")
        #expect(try await titles(todos.sorted(by: \.rank)) == "cadb")
        #expect(
            try await titles(todos.sorted(by: \.rank, descending: true).sorted(by: \.title, descending: true)) == "dacb"
        )
        #expect(try await titles(todos.limit(2, offset: 1)) == "bc")
        #expect(try await titles(todos.limit(.max, offset: 3)) == "d")
        #expect(try await todos.filter(\.isDone).first()?.id == 2)
        #expect(try await [todos.count(), todos.filter(\.isDone).count(), todos.limit(3).count()] == [4, 2, 3])
        #expect(try await todos.find(3)?.title == "c")
        #expect(try await todos.filter(\.isDone).find(3) == nil)
    }

    @Test(arguments: [false, true]) func savingAndUpdating(inMemory: Bool) async throws {
        let (_, todos) = try await open(inMemory: inMemory)
        #expect(try await todos.save(Todo(title: "e")).id == 5)
        try await todos.save(Todo(id: 1, title: "A"))
        #expect(try await todos.update(2) { $0.title = "B" } == Todo(id: 2, title: "B", isDone: true, listId: 2))
        let missing = await #expect(throws: StoreError.self) { try await todos.update(9) { _ in } }
        let taken = await #expect(throws: StoreError.self) { try await todos.update(2) { $0.id = 1 } }
        #expect(missing?.code == .missingDocument && taken?.code == .duplicateKey)
        #expect(try await titles(todos) == "ABcde")
        #expect(try await todos.find(1)?.rank == nil)
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<10 { group.addTask { try await todos.update(3) { $0.rank? += 1 } } }
        }
        #expect(try await todos.find(3)?.rank == 11)
    }

    @Test(arguments: [false, true]) func deletingAndMoving(inMemory: Bool) async throws {
        let (_, todos) = try await open(inMemory: inMemory)
        try await todos.move(4, before: 1)
        try await todos.move(1, before: nil)
        #expect(try await titles(todos) == "dbca")
        try await todos.filter(\.isDone, equals: false).move(fromOffsets: IndexSet([1]), toOffset: 0)
        #expect(try await titles(todos) == "dbac")
        await #expect(throws: StoreError.self) { try await todos.move(fromOffsets: [4], toOffset: 0) }
        await #expect(throws: StoreError.self) {
            try await todos.sorted(by: \.title).move(fromOffsets: [1], toOffset: 0)
        }
        #expect(try await todos.delete(1))
        #expect(try await !todos.delete(1))
        #expect(try await !todos.filter(\.isDone).delete(3))
        #expect(try await todos.filter(\.isDone).deleteAll() == 2)
        #expect(try await titles(todos) == "c")
    }

    @Test(arguments: [false, true]) func relationsAndTransactions(inMemory: Bool) async throws {
        struct List: Codable { var id: Int }
        struct Stop: Error {}
        let (store, todos) = try await open(inMemory: inMemory)
        let lists = store.collection("lists", of: List.self)
        try await lists.seed(data: Data(#"[{"id": 1}, {"id": 2}]"#.utf8))
        #expect(try await titles(todos.belonging(to: 1, in: lists)) == "ac")
        await #expect(throws: Stop.self) {
            try await store.transaction { transaction in
                try transaction.save(Todo(title: "e"), in: todos)
                try transaction.delete(1, from: todos)
                #expect(try transaction.all(todos).count == 4 && transaction.find(5, in: todos)?.title == "e")
                throw Stop()
            }
        }
        try await store.run("relate todos.listId to lists on delete cascade")
        try await lists.delete(1)
        #expect(try await titles(todos) == "bd")
    }

    @Test func aMoveKeepsEachDocumentsText() async throws {
        let lines = [
            #"{"id": 1,  "title": "a", "isDone": true, "x": 1.0}"#, #"{"title": "b", "isDone": true, "id": 2}"#,
        ]
        try scratch.write(Data("[\n  \(lines[0]),\n  \(lines[1])\n]\n".utf8), to: "todos.json")
        try await scratch.open().collection("todos", of: Todo.self).move(2, before: 1)
        #expect(scratch.files["todos.json"] == "[\n  \(lines[1]),\n  \(lines[0])\n]\n")
    }

    @Test func offsetsCountWhatAViewShows() async throws {
        let (store, todos) = try await open(inMemory: true)
        try await store.run("todos where id == 2 unset title")
        try await todos.move(fromOffsets: [1], toOffset: 0)
        #expect(try await store.fetch("todos get id") == [3, 2, 1, 4])
    }

    @Test func aTransactionTakesOnlyItsOwnStoresCollections() async throws {
        let (_, todos) = try await open(inMemory: true)
        await #expect(throws: StoreError.self) {
            try await scratch.open().transaction { try $0.save(Todo(title: "a"), in: todos) }
        }
    }

    @Test(arguments: ["", #"{"recent": []}"#]) func aDefaultFillsOnlyWhatTheDecoderRequires(text: String)
        async throws
    {
        final class Recent: Codable, @unchecked Sendable {
            var recent: [String] = []
            var limit: Int? = 5
        }
        try scratch.write(Data(text.utf8), to: "recent.json")
        let document = try scratch.open().document("recent", default: Recent())
        #expect(try await document.get().limit == (text.contains("recent") ? nil : 5))
        for _ in 0..<2 { try await document.update { ($0.recent, $0.limit) = ($0.recent + ["a"], nil) } }
        #expect(try await document.get().limit == nil)
        #expect(try await document.get().recent == ["a", "a"])
        try FileManager.default.removeItem(at: scratch.folder.appending(path: "recent.json"))
        #expect(try await document.get().recent == [])
    }

    @Test func aNameIsNeverAStatement() async throws {
        let odd = try scratch.open().collection("a; b `delete` all", of: Todo.self)
        try await odd.seed(data: Data("[]".utf8))
        #expect(try await odd.save(Todo(title: "a")).id == 1)
        #expect(Array(scratch.files.keys) == ["a; b `delete` all.json"])
    }

    @Test(arguments: [false, true]) func settingsStartFromTheirDefault(inMemory: Bool) async throws {
        let settings = try (inMemory ? .inMemory() : scratch.open()).document("settings", default: Settings())
        #expect(try await settings.get() == Settings())
        #expect(scratch.files.isEmpty)
        try await settings.update { $0.nickname = "al" }
        #expect(try await settings.get() == Settings(nickname: "al"))
        try await settings.set(Settings(volume: 1))
        #expect(try await settings.get() == Settings(volume: 1))
    }

    @Test func settingsKeepTheirFileAsItIs() async throws {
        let text = "{\n  // mine\n  \"theme\": \"dark\",\n  \"old\": 1.0,\n  \"window\": {\"width\": 800}\n}\n"
        try scratch.write(Data(text.utf8), to: "settings.json")
        let settings = try scratch.open().document("settings", default: Settings())
        #expect(try await settings.get() == Settings(theme: "dark", window: .init(width: 800)))
        try await settings.update { $0.theme = "blue" }
        #expect(scratch.files["settings.json"]?.hasPrefix(text.replacing("dark", with: "blue").dropLast(4)) == true)
        try scratch.write(Data(#"{"theme": 1}"#.utf8), to: "settings.json")
        await #expect(throws: DecodingError.self) { try await settings.update { $0.volume = 0 } }
    }

    @Test func aStoreInMemoryLeavesNoTrace() async throws {
        try scratch.write(Data("[1]".utf8), to: "t.json")
        let store = try DocumentStore.inMemory(options: scratch.options)
        try await store.run(
            "load $path as t; t insert 2; migrate \"m\" { t insert 3 }", ["path": scratch.folder.path + "/t.json"])
        try await store.migrate("m", "t insert 4")
        #expect(try await store.fetch("t") == [1, 2, 3])
        #expect(try FileManager.default.subpathsOfDirectory(atPath: scratch.root.path) == ["store", "store/t.json"])
        #expect(scratch.files == ["t.json": "[1]"])
    }

    @Test func aFilterBetweenTwoOrdersChangesNeither() async throws {
        let pairs = try DocumentStore.inMemory().collection("pairs", of: [Int].self)
        try await pairs.insert([[2, 1], [1, 2]])
        #expect(
            try await pairs.sorted(by: \.first).filter { _ in true }.sorted(by: \.last).all() == [[1, 2], [2, 1]])
    }

    @Test func aSettingThatEqualsItsDecodersFallbackIsStored() async throws {
        struct Settings: Codable {
            var size = 12

            init() {}
            init(from decoder: any Decoder) throws {
                size = try decoder.container(keyedBy: CodingKeys.self).decodeIfPresent(Int.self, forKey: .size) ?? 0
            }
        }
        let scratch = try Scratch(["settings.json": #"{"theme": "dark"}"#])
        try await scratch.open().document("settings", default: Settings()).update { $0.size = 0 }
        #expect(scratch.files["settings.json"] == #"{"theme": "dark", "size": 0}"#)
        let name = try scratch.open().document("name", default: String?("a"))
        try await name.set(nil)
        #expect(try await name.get() == nil)
    }

    @Test func aDefaultDoesNotHideASettingUnderAnotherName() async throws {
        struct Settings: Codable {
            enum Key: CodingKey { case theme, scheme }

            var theme = "light"

            init() {}
            init(from decoder: any Decoder) throws {
                let fields = try decoder.container(keyedBy: Key.self)
                theme =
                    try fields.decodeIfPresent(String.self, forKey: .theme)
                    ?? fields.decode(String.self, forKey: .scheme)
            }
        }
        let scratch = try Scratch(["settings.json": #"{"scheme": "dark"}"#])
        #expect(try await scratch.open().document("settings", default: Settings()).get().theme == "dark")
    }
}
