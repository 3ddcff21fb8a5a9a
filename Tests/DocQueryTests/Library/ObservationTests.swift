import DocQuery
import Foundation
import Observation
import Testing

private struct Todo: Codable, Equatable {
    var id: Int
    var title: String
}

@MainActor @Suite(.timeLimit(.minutes(10)))
struct ObservationTests {
    private let scratch: Scratch

    init() throws {
        scratch = try Scratch(["todos.json": #"[{"id": 1, "title": "a"}, {"id": 2, "title": "b"}]"#])
    }

    /// Waits as a view does.
    private func wait(until holds: () -> Bool) async {
        while !holds(), !Task.isCancelled {
            let (changes, signal) = AsyncStream<Void>.makeStream()
            _ = withObservationTracking(holds) { signal.finish() }
            for await _ in changes {}
        }
    }

    @Test func aResultIsThereAtOnceAndSaysWhatChanged() async throws {
        let todos = try scratch.open().collection("todos", of: Todo.self).observe()
        #expect(todos.documents.map(\.id) == [1, 2] && todos.change.added.count == 2)
        try await scratch.open().run(#"todos replace [{id: 3, title: "c"}, {id: 2, title: "B"}]"#)
        await wait { todos.documents.first?.id == 3 }
        #expect(todos.change.added == [Todo(id: 3, title: "c")])
        #expect(todos.change.changed == [Todo(id: 2, title: "B")])
        #expect(todos.change.removed == [Todo(id: 1, title: "a")])
    }

    @Test func aBrokenFileKeepsTheLastResultUntilItIsMended() async throws {
        let todos = try scratch.open().observe("todos sort title desc", as: Todo.self)
        try scratch.write(Data("[{".utf8), to: "todos.json")
        // The write is not atomic, so a read in the middle of it may give another error first.
        await wait { (todos.error as? StoreError)?.code == .malformedData }
        #expect(todos.documents.map(\.id) == [2, 1] && (todos.error as? StoreError)?.code == .malformedData)
        try scratch.write(Data(#"[{"id": 5, "title": "e"}, {"id": 6}]"#.utf8), to: "todos.json")
        await wait { todos.error is DecodingError }
        #expect(todos.documents.map(\.id) == [5])
    }

    @Test(arguments: [false, true]) func whatDoesNotExistYetIsObserved(inMemory: Bool) async throws {
        let store = try inMemory ? .inMemory() : scratch.open()
        let (notes, volume) = (
            store.collection("notes", of: Todo.self), store.document("audio", default: ["volume": 1])
        )
        let (shownNotes, shownVolume) = (notes.observe(), volume.observe())
        #expect(shownNotes.documents == [] && shownNotes.error == nil && shownVolume.value == ["volume": 1])
        try await notes.save(Todo(id: 1, title: "a"))
        try await volume.set(["volume": 2])
        await wait { shownNotes.documents.count == 1 && shownVolume.value == ["volume": 2] }
    }

    @Test func aChangeInARelatedFileShows() async throws {
        try scratch.write(Data(#"[{"id": 1, "todoId": 2}]"#.utf8), to: "notes.json")
        let store = try scratch.open()
        let titles = store.observe("notes get todoId->title", as: String.self)
        try await scratch.open().run("todos update title = upper(title)")
        await wait { titles.documents == ["B"] }
    }

    @Test func everyOneOfManyObserversHears() async throws {
        let todos = try scratch.open().collection("todos", of: Todo.self)
        let all = (0..<200).map { _ in todos.observe() }
        try await todos.delete(1)
        for results in all { await wait { results.documents.map(\.id) == [2] } }
    }

    @Test func aWrongQueryIsAnErrorToShow() throws {
        let store = try scratch.open()
        #expect(store.observe("todos where", as: Todo.self).error is StoreError)
        #expect(store.observe("todos delete all", as: Todo.self).error is StoreError)
        #expect(store.observe("todos", as: Todo.self).documents.count == 2)
    }

    @Test func aBindingIsReadAgainAndAWriteIsMadeOnce() async throws {
        let store = try scratch.open()
        try await store.run("create log; current seed [{n: 1}]")
        let current = store.observe("log insert {a: 1}; let $n = current sum n; todos where id == $n", as: Todo.self)
        let wrong = store.observe("log insert {a: 2}; todos sort titel", as: Todo.self)
        try await store.run("current update n = 2")
        await wait { current.documents.first?.id == 2 }
        #expect(try await store.fetch("log get a") == [1, 2] && wrong.error != nil)
    }

    @Test func aLaterDeclarationOrAMendedOneShows() async throws {
        try scratch.write(Data("((".utf8), to: "store.dsh")
        let store = try scratch.open()
        let tasks = store.collection("tasks", of: Todo.self).observe()
        #expect(tasks.error != nil)
        try scratch.write(Data(), to: "store.dsh")
        await wait { tasks.error == nil }
        try await store.run("load $path as tasks", ["path": scratch.folder.appending(path: "todos.json").path])
        await wait { !tasks.documents.isEmpty }
        #expect(tasks.documents.map(\.id) == [1, 2])
    }
}
