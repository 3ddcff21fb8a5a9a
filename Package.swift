// swift-tools-version: 6.0

import PackageDescription

/// Each module may import only those that it names here. docs/architecture.md says what each holds.
let modules: [Target] = [
    .target(name: "DocCore", dependencies: ["CDocScan", "CDocPCRE2", "DocLibc"]),
    .target(name: "DocSyntax", dependencies: ["DocCore"]),
    .target(name: "DocPlan", dependencies: ["DocSyntax"]),
    .target(name: "DocFiles", dependencies: ["DocPlan", "CDocCodecs"]),
    .target(name: "DocHTTP", dependencies: ["DocFiles", "CDocCurl"]),
    .target(name: "DocDatabase", dependencies: ["DocFiles"]),
    .target(name: "DocSQLite", dependencies: ["DocDatabase"]),
    .target(name: "DocPostgres", dependencies: ["DocDatabase"]),
    .target(name: "DocMongo", dependencies: ["DocDatabase"]),
    .target(name: "DocEngine", dependencies: ["DocPlan", "DocFiles"]),
    .target(name: "DocServer", dependencies: ["DocEngine", "CDocDaemon"]),
    .target(name: "DocQuery", dependencies: ["DocEngine", "DocHTTP"]),
    .executableTarget(
        name: "DocShell", dependencies: ["DocQuery", "DocSQLite", "DocPostgres", "DocMongo", "DocServer", "CEditLine"]),
]

// Target names must be unique among all of an app's dependencies, hence their prefix.
let shims: [Target] = [
    .target(name: "CDocScan"),
    .target(name: "CDocSystem"),
    .target(name: "CDocCurl"),
    .target(name: "CDocDaemon"),
    .target(name: "CDocCodecs", linkerSettings: [.linkedLibrary("iconv", .when(platforms: [.macOS]))]),
    .systemLibrary(name: "CDocPCRE2", providers: [.apt(["libpcre2-dev"]), .brew(["pcre2"])]),
    .target(name: "DocLibc", dependencies: ["CDocSystem"]),
    .target(name: "CEditLine", linkerSettings: [.linkedLibrary("edit")]),
]

// The fuzzer has no `main` and reaches into the library, so only scripts/fuzz can build it.
let fuzzer: Target = .executableTarget(
    name: "Fuzzer", dependencies: ["DocQuery"], path: "Tests/DocQueryTests/Properties",
    swiftSettings: [.define("FUZZING"), .unsafeFlags(["-parse-as-library"])])
let tests: Target = .testTarget(name: "DocQueryTests", dependencies: ["DocQuery"])

let package = Package(
    name: "docshell",
    platforms: [.macOS(.v15)],
    products: [
        .library(name: "DocQuery", targets: ["DocQuery"]),
        .executable(name: "docshell", targets: ["DocShell"]),
    ],
    targets: modules + shims + [Context.environment["DOCSHELL_FUZZ"] == nil ? tests : fuzzer]
)
