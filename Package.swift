// swift-tools-version: 6.0
import PackageDescription

// The fuzzer has no `main` and reaches into the library, so only scripts/fuzz can build it.
let fuzzer: Target = .executableTarget(
    name: "Fuzzer", dependencies: ["DocQuery", "CDocScan"], path: "Tests/DocQueryTests/Properties",
    swiftSettings: [.define("FUZZING"), .unsafeFlags(["-parse-as-library"])])
let tests: Target = .testTarget(name: "DocQueryTests", dependencies: ["DocQuery", "CDocScan"])

// Target names must be unique among all of an app's dependencies, hence their prefix.
let package = Package(
    name: "docshell",
    platforms: [.macOS(.v15)],
    products: [
        .library(name: "DocQuery", targets: ["DocQuery"]),
        .executable(name: "docshell", targets: ["DocShell"]),
    ],
    targets: [
        .target(name: "CDocScan"),
        .target(name: "CDocSystem"),
        .target(name: "CDocCurl"),
        .systemLibrary(name: "CDocPCRE2", providers: [.apt(["libpcre2-dev"]), .brew(["pcre2"])]),
        .target(name: "DocLibc", dependencies: ["CDocSystem"]),
        .target(name: "DocQuery", dependencies: ["CDocScan", "CDocCurl", "CDocPCRE2", "DocLibc"]),
        .target(name: "CEditLine", linkerSettings: [.linkedLibrary("edit")]),
        .executableTarget(name: "DocShell", dependencies: ["DocQuery", "CEditLine", "DocLibc"]),
        Context.environment["DOCSHELL_FUZZ"] == nil ? tests : fuzzer,
    ]
)
