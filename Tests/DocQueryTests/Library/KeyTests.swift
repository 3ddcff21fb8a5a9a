import DocQuery
import Foundation
import Testing

private struct Named<ID: Codable & Sendable & Equatable>: Codable, Equatable {
    var id: ID?
    var name: String
}

/// A model that was fetched is never saved as a second document.
struct KeyTests {
    @Test func aSaveNeedsAKeyOnBothSides() async throws {
        struct Country: Codable { var code: String }
        struct Forgetful: Codable {
            var id = UUID()

            init() {}
            init(from decoder: any Decoder) {}
        }
        let files = ["t.json": #"[{"name": "a"}]"#]
        let scratch = try Scratch(files)
        let store = try scratch.open()
        let (keyless, countries) = (
            store.collection("t", of: Named<Int>.self), store.collection("countries", of: Country.self)
        )
        await #expect(throws: StoreError.self) { try await keyless.save(keyless.all()) }
        await #expect(throws: StoreError.self) { try await countries.save(Country(code: "de")) }
        await #expect(throws: StoreError.self) { try await store.collection("f").save(Forgetful()) }
        #expect(scratch.files == files)
        try await keyless.insert([Named(name: "b")])
        try await store.run("key countries.code")
        for _ in 0..<2 { try await countries.save(Country(code: "de")) }
        #expect(
            try await store.value(of: "string([(t), (countries)])") == #"[[{"name":"a"},{"name":"b"}],[{"code":"de"}]]"#
        )
    }

    @Test func anEmptiedKeyedCollectionGoesOn() async throws {
        let named = try Scratch(["t.json": #"{"1": {"id": 1, "name": "a"}}"#])
        let numbers = try named.open().collection("t", of: Named<Int>.self)
        try await numbers.deleteAll()
        #expect(try await numbers.all() == [])
        #expect(try await numbers.count() == 0)
        #expect(try await numbers.save(Named(name: "b")).id == 1)
        #expect(named.files["t.json"]?.filter { !$0.isWhitespace } == #"{"1":{"id":1,"name":"b"}}"#)
    }

    @Test func anObjectIDIsText() async throws {
        struct Place: Codable {
            var _id: String
            var name: String
        }
        let line = #"{"_id": {"$oid": "55f14312c7447c3da7051b26"}, "name": "a"}"# + "\n"
        let scratch = try Scratch(["t.jsonl": line])
        let places = try scratch.open().collection("t", of: Place.self)
        try await places.save(places.all().map { Place(_id: $0._id, name: "z") })
        #expect(scratch.files["t.jsonl"] == line.replacing(#""a""#, with: #""z""#))
    }

    @Test func nilIsNoDocumentsKey() async throws {
        let files = ["t.json": #"[{"id": 1, "name": "a"}, {"name": "b"}]"#]
        let scratch = try Scratch(files)
        let named = try scratch.open().collection("t", of: Named<Int>.self)
        #expect(try await named.find(Int?.none) == nil)
        #expect(try await !named.delete(Int?.none))
        await #expect(throws: StoreError.self) { try await named.update(1) { $0.id = nil } }
        #expect(scratch.files == files)
    }

    @Test func aMembersNameIsItsDocumentsKey() async throws {
        let scratch = try Scratch(["s.json": #"{"x": {"name": "a"}}"#, "n.json": #"{"7": {"name": "a"}}"#])
        let store = try scratch.open()
        try await store.run(#"load "s.json" keyed; load "n.json" keyed"#)
        let (texts, numbers) = (
            store.collection("s", of: Named<String>.self), store.collection("n", of: Named<Int>.self)
        )
        #expect(try await texts.find("x") == Named(id: "x", name: "a"))
        #expect(try await numbers.all() == [Named(id: 7, name: "a")])
        #expect(try await texts.save(Named(id: "x", name: "b")).id == "x")
        try await numbers.update(7) { $0.name = "b" }
        #expect(scratch.files == ["s.json": #"{"x": {"name": "b"}}"#, "n.json": #"{"7": {"name": "b"}}"#])
    }

    @Test func aDocumentWithNoKeyIsNotSavedTwice() async throws {
        struct Note: Codable {
            var id: Int?
            var text: String
        }
        let text = #"[{"id": 1, "text": "a"}, {"text": "b"}]"#
        let scratch = try Scratch(["notes.json": text])
        let notes = try scratch.open().collection("notes", of: Note.self)
        await #expect(throws: StoreError.self) { try await notes.save(notes.all()) }
        #expect(scratch.files["notes.json"] == text)
    }

    @Test func documentsThatAreKnownOnlyByTheirNamesAreNotMoved() async throws {
        let text = #"{"a": {"n": 1}, "b": {"n": 1}, "c": {"n": 2}}"#
        let scratch = try Scratch(["k.json": text])
        let store = try scratch.open()
        try await store.run("load $path as keyed keyed", ["path": scratch.folder.appending(path: "k.json").path])
        struct Item: Codable { var id: String }
        let error = await #expect(throws: StoreError.self) {
            try await store.collection("keyed", of: Item.self).move(fromOffsets: [0], toOffset: 3)
        }
        #expect(error?.message.contains("cannot be moved") == true && scratch.files["k.json"] == text)
    }
}
