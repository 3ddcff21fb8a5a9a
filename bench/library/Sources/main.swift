// Times DocQuery beside Foundation in the folder that it is given, and prints Markdown tables.

import DocQuery
import Foundation

struct Habit: Codable, Equatable {
    struct Reminder: Codable, Equatable {
        var hour: Int
        var minute: Int
    }

    var id: UUID
    var name: String
    var note: String?
    var streak: Int
    var progress: Double
    var isActive: Bool
    var created: Date
    var tags: [String]
    var reminder: Reminder

    init(number: Int) {
        (id, name, note) = (UUID(), "Habit number \(number)", number % 3 == 0 ? "Before breakfast, at the café" : nil)
        (streak, progress, isActive) = (number % 365, Double(number % 1000) / 8, number % 2 == 0)
        created = Date(timeIntervalSinceReferenceDate: 7e8 + Double(number) * 61.25)
        (tags, reminder) = (["health", "daily", "tag\(number % 20)"], Reminder(hour: number % 24, minute: number % 60))
    }
}

typealias Job = @Sendable (_ turn: Int) async throws -> Void

let folder: URL = URL(filePath: CommandLine.arguments[1])

func open(keepsUndoHistory: Bool = false) throws -> DocumentStore {
    var options = DocumentStore.Options()
    (options.dates, options.keepsUndoHistory) = (.secondsSince2001, keepsUndoHistory)
    options.supportFolder = folder.appending(path: "support")
    return try DocumentStore(folder: folder, options: options)
}

func write(_ count: Int, as name: String) throws -> [Habit] {
    let habits = (0..<count).map(Habit.init)
    try JSONEncoder().encode(habits).write(to: folder.appending(path: name + ".json"))
    return habits
}

/// The jobs take turns, so that all meet the same disk and the same load. Prints their medians.
func report(_ name: String, turns: Int, _ jobs: Job...) async throws {
    var times: [[Duration]] = jobs.map { _ in [] }
    for turn in 0..<turns {
        for (index, job) in jobs.enumerated() {
            let start = ContinuousClock.now
            try await job(turn)
            times[index].append(.now - start)
        }
    }
    let cells = times.map { String(format: "%.2f ms", $0.sorted()[turns / 2] / .milliseconds(1)) }
    print("| \(name) | \(cells.joined(separator: " | ")) |")
}

func timeFetching(_ count: Int) async throws {
    let (habits, store) = (try write(count, as: "habits"), try open())
    @Sendable func decode() throws -> [Habit] {
        try JSONDecoder().decode([Habit].self, from: Data(contentsOf: folder.appending(path: "habits.json")))
    }
    let results: [[Habit]] = [
        try await store.fetch("habits"), try await store.collection("habits").all(), try decode(),
    ]
    precondition(results.allSatisfy { $0 == habits }, "the answers differ")
    try await report(
        "\(count) models", turns: count > 10_000 ? 7 : 201,
        { _ in _ = try await store.fetch("habits", as: Habit.self) },
        { _ in _ = try await store.collection("habits", of: Habit.self).all() }, { _ in _ = try decode() })
}

/// Each typed call beside the statement that says the same.
func timeFiltering() async throws {
    _ = try write(100_000, as: "habits")
    let store = try open()
    let habits = store.collection("habits", of: Habit.self)
    func compare(_ name: String, _ statement: String, _ typed: DocumentCollection<Habit>) async throws {
        let answers: [[Habit]] = [try await typed.all(), try await store.fetch(statement)]
        precondition(answers[0] == answers[1], "the answers differ")
        try await report(
            name, turns: 21, { _ in _ = try await typed.all() },
            { _ in _ = try await store.fetch(statement, as: Habit.self) })
    }
    try await compare(
        "the first with a name", #"habits where name == "Habit number 90000" first"#,
        habits.filter(\.name, equals: "Habit number 90000").limit(1))
    try await compare(
        "top 20 by a number", "habits sort streak desc limit 20",
        habits.sorted(by: \.streak, descending: true).limit(20))
    try await compare(
        "top 20 by a date", "habits sort created desc limit 20",
        habits.sorted(by: \.created, descending: true).limit(20))
    try await compare("top 20 by a text", "habits sort name limit 20", habits.sorted(by: \.name).limit(20))
    for (name, test, typed) in [
        ("count by a range", "streak >= 300", habits.filter(\.streak, in: 300...)),
        ("count by a bool", "isActive", habits.filter(\.isActive)),
    ] {
        try await report(
            name, turns: 21, { _ in _ = try await typed.count() },
            { _ in _ = try await store.value(of: "habits where \(test) count", as: Int.self) })
    }
}

/// As a commit does it: the new file is synced, renamed, and then its folder is synced.
func replaceDurably(_ file: URL, with data: Data) throws {
    let temporary = file.appendingPathExtension("new")
    func sync(_ url: URL) {
        let descriptor = open(url.path, O_RDONLY)
        precondition(fsync(descriptor) == 0 && close(descriptor) == 0)
    }
    try data.write(to: temporary)
    sync(temporary)
    precondition(rename(temporary.path, file.path) == 0)
    sync(folder)
}

func timeSaving() async throws {
    func saving(as name: String, keepsUndoHistory: Bool) throws -> Job {
        let habits = try write(1000, as: name)
        let collection = try open(keepsUndoHistory: keepsUndoHistory).collection(name, of: Habit.self)
        return { turn in
            var habit = habits[turn * 37 % habits.count]
            habit.streak += 1
            try await collection.save(habit)
        }
    }
    let habits = try write(1000, as: "plain")
    try await report(
        "one of 1000", turns: 201, saving(as: "undoable", keepsUndoHistory: true),
        saving(as: "final", keepsUndoHistory: false),
        { _ in try replaceDurably(folder.appending(path: "plain.json"), with: JSONEncoder().encode(habits)) })
}

func processFigures() -> (threads: Int, seconds: Double) {
    ((try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count) ?? 0, Double(clock()) / 1e6)
}

@MainActor func watchIdleObservers() async throws {
    let names = (0..<20).map { "observed\($0)" }
    for name in names { _ = try write(10, as: name) }
    let (store, threads) = (try open(), processFigures().threads)
    let observers = (0..<200).map { store.observe("\(names[$0 % 20]) where streak >= \($0 / 20)", as: Habit.self) }
    try await Task.sleep(for: .seconds(3))
    let start = processFigures()
    try await Task.sleep(for: .seconds(5))
    let share = String(format: "%.2f%%", (processFigures().seconds - start.seconds) / 5 * 100)
    print(
        "\n\(observers.count) idle observers of \(names.count) files: \(start.threads - threads) more threads, \(share) of a core"
    )
}

print("\n| Fetching | `fetch` | `all()` | `JSONDecoder` |\n| --- | --- | --- | --- |")
for count in [1000, 100_000] { try await timeFetching(count) }
print("\n| 100,000 documents | Typed | Statement |\n| --- | --- | --- |")
try await timeFiltering()
print("\n| Saving | `save` | `save`, no undo history | `JSONEncoder`, write and sync |\n| --- | --- | --- | --- |")
try await timeSaving()
try await watchIdleObservers()
